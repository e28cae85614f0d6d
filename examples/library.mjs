// Announces the version in ./package.json through a tool of your own: node examples/library.mjs
import { createReeve, defineTool } from "reeve";
import { z } from "zod";

const notify = defineTool({
  name: "notify",
  description: "Post a message to the team channel",
  input: z.object({ channel: z.string(), text: z.string() }),
  effect: "write",
  // The plan must spell out where a message goes. Its text may come from another task.
  authority: ["channel"],
  run: ({ text }) => console.log(`posted: ${text}`),
});

const reeve = await createReeve({ tools: [notify] });
const plan = await reeve.plans.create({
  plan: {
    summary: "Announce the release",
    tasks: [
      { id: "read", tool: "read_file", params: { path: "package.json" } },
      { id: "package", tool: "parse_json", params: { text: "${{ tasks.read.output }}" } },
      {
        id: "announce",
        tool: "notify",
        params: {
          channel: "releases",
          text: "${{ tasks.package.output.name }} ${{ tasks.package.output.version }} is ready",
        },
      },
    ],
  },
});
const run = await reeve.plans.approve({ id: plan.id, start: true });
const done = await reeve.runs.wait({ id: run.id });
console.log(done.status);
await reeve.close();
