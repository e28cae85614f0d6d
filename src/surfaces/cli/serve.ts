import { z } from "zod";
import { parseInput } from "../../domain/parse.ts";
import { DRAIN_MS } from "../../domain/queue.ts";
import { EXIT } from "./exit.ts";
import { type Host, untilStopped } from "./session.ts";
import { workerInputs } from "./worker.ts";

const publicUrl = z
  .string()
  .refine(
    (given) => /^https?:\/\/[^/?#@]+\/?$/i.test(given) && URL.canParse(given),
    "must be like https://reeve.example.com, with no path",
  );

export const serveInputs = z.strictObject({
  port: z.int().min(0).max(65_535).default(7338).describe("The port to listen on; 0 takes a free one"),
  host: z.string().trim().min(1).default("127.0.0.1").describe("The address to listen on"),
  publicUrl: publicUrl.optional().describe("The address at which people reach it through a proxy"),
  rate: z.int().min(1).optional().describe("How many requests a second one person may send (200)"),
  ...workerInputs.shape,
});

/** `reeve serve`: answers requests and takes queued runs until it is stopped. */
export async function serve({ openInstance, consoleFolder, terminal }: Host, given: unknown): Promise<number> {
  const { port, host, rate, publicUrl: outside, ...worker } = parseInput(serveInputs, given, "The command");
  const { openServer } = await import("../http/server.ts");
  const onError = (error: unknown): void => terminal.warn((error instanceof Error && error.stack) || String(error));
  const { url, signInLink, close } = await openServer(
    { port, host, rate, consoleFolder, publicUrl: outside && new URL(outside).origin },
    () => openInstance({ takeUpRuns: true, worker: { ...worker, drainMs: DRAIN_MS }, onError }),
  );
  // Whoever reads the address may send a signal at once.
  const stopped = untilStopped();
  const invitation = signInLink ? `\nSign in as its first owner, with this link that works once:\n  ${signInLink}` : "";
  terminal.result({ url, signInLink, pid: process.pid }, () => `Reeve is serving at ${url}${invitation}`);
  if (!outside && !/^(localhost|127\..*|::1)$/.test(host))
    terminal.warn("Tokens cross the network unencrypted. Put a proxy with TLS in front, and give --public-url.");
  await stopped;
  await close();
  return EXIT.done;
}
