import { z } from "zod";
import { messageOf } from "../../domain/errors.ts";
import { parseInput } from "../../domain/parse.ts";
import { EXIT } from "./exit.ts";
import type { Host } from "./session.ts";

export const mcpInputs = z.strictObject({
  all: z.boolean().default(false).describe("Offer every read and work action, in place of the default tools"),
});

/** `reeve mcp`. Standard output belongs to the protocol, and warnings go to standard error. */
export async function serveMcp({ openInstance, terminal }: Host, given: unknown): Promise<number> {
  const { all } = parseInput(mcpInputs, given, "The command");
  const onError = (error: unknown): void => terminal.warn(messageOf(error));
  const [{ localAgent, remoteAgent }, { serveOverStdio }] = await Promise.all([
    import("../mcp/agent.ts"),
    import("../mcp/stdio.ts"),
  ]);
  const { REEVE_URL: url, REEVE_TOKEN: token } = process.env;
  const reeve = url
    ? (await import("../remote/client.ts")).connect({ url, token, surface: "mcp" })
    : await openInstance({ takeUpRuns: true, onError });
  try {
    const agent =
      "services" in reeve
        ? localAgent(reeve.services, reeve.services.localPrincipal)
        : await remoteAgent(reeve, onError);
    await serveOverStdio(agent, all);
  } finally {
    await reeve.close();
  }
  return EXIT.done;
}
