import { z } from "zod";
import { parseInput } from "../../domain/parse.ts";
import { DRAIN_MS } from "../../domain/queue.ts";
import { EXIT } from "./exit.ts";
import { type Host, untilStopped } from "./session.ts";

export const workerInputs = z.strictObject({
  concurrency: z.int().min(1).max(1000).optional().describe("How many queued runs to drive at once (8)"),
  perProject: z.int().min(1).max(1000).optional().describe("How many of those one project may have"),
});

/** `reeve worker`: takes queued and interrupted runs until it is stopped. */
export async function work({ openInstance, terminal }: Host, given: unknown): Promise<number> {
  const worker = parseInput(workerInputs, given, "The command");
  const instance = await openInstance({
    takeUpRuns: true,
    worker: { ...worker, drainMs: DRAIN_MS },
    onError: (error) => terminal.warn(String(error)),
  });
  terminal.result(
    { status: "ready", pid: process.pid },
    () => "Waiting for runs. Ctrl-C stops, and leaves unfinished runs to another worker.",
  );
  await untilStopped();
  await instance.close();
  return EXIT.done;
}
