// A host program on the built library, for tests that kill or freeze it: node host.mjs HOME WORKSPACE COMMAND [ARGUMENT]
import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { createReeve, defineTool, z } from "../../dist/index.js";

const [home, workspace, command, argument] = process.argv.slice(2);

const tool = (name, effect) =>
  defineTool({
    name,
    description: "Appends its key to the ledger, then waits while a file named after the key exists",
    input: z.object({ key: z.string() }),
    effect,
    async run({ key }) {
      appendFileSync(join(home, "ledger"), `${key}\n`);
      if (key === "poison") process.kill(process.pid, "SIGKILL");
      while (existsSync(join(home, `hold-${key}`))) await setTimeout(10);
      return `${key} done`;
    },
  });

const reeve = await createReeve({ home, workspace, tools: [tool("send", "write"), tool("look", "read")] });
try {
  let id = argument;
  if (command === "start") {
    const plan = await reeve.plans.create({ plan: { summary: "Hosted", tasks: JSON.parse(argument) } });
    ({ id } = await reeve.plans.approve({ id: plan.id, start: true }));
  }
  if (command === "approve") ({ id } = await reeve.inbox.approve({ id }));
  console.log((await reeve.runs.wait({ id })).status);
} catch (error) {
  console.log(error.code);
}
await reeve.close();
