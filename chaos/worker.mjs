// One machine: the built library on its own data folder. The ledger is in the parent, so no fault here can touch it.
import { setTimeout } from "node:timers/promises";
import * as library from "../dist/index.js";
import { ledgerTools } from "./tools.mjs";

const writing = new Set();

function write(entry) {
  const sent = setTimeout(50).then(() => new Promise((resolve) => process.send({ type: "write", ...entry }, resolve)));
  writing.add(sent);
  return sent.finally(() => writing.delete(sent));
}

// The channel keeps its order, so this answer follows every write that had begun.
process.on("message", async ({ id }) => {
  await Promise.all(writing);
  process.send({ type: "flushed", id });
});
process.on("disconnect", () => process.exit());

await library.createReeve({
  tools: ledgerTools(library, write),
  onError: (error) => process.send({ type: "error", message: error.message }),
});
process.send({ type: "ready" });
