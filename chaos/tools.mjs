import { setTimeout } from "node:timers/promises";

/** One write that must never be repeated, and one that may be resent under its key. Each takes long enough to be cut off. */
export function ledgerTools({ defineTool, z }, write) {
  const tool = (name, effect) =>
    defineTool({
      name,
      description: "Writes an entry in the ledger",
      input: z.object({ entry: z.string() }),
      effect,
      trust: "verified",
      async run({ entry }, { idempotencyKey }) {
        await write({ entry, key: effect === "idempotent" ? idempotencyKey : undefined });
        await setTimeout(100);
        return `${entry} written`;
      },
    });
  return [tool("send", "write"), tool("put", "idempotent")];
}
