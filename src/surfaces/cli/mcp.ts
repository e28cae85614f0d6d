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
  const [{ openDesk }, { serveOverStdio }] = await Promise.all([import("../mcp/desk.ts"), import("../mcp/stdio.ts")]);
  const { services, close } = await openInstance({ takeUpRuns: true, onError });
  try {
    await serveOverStdio(openDesk(services, services.localPrincipal, all), onError);
  } finally {
    await close();
  }
  return EXIT.done;
}
