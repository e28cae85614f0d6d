import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { defineTool } from "../../../domain/define-tool.ts";
import { FAILING_TEST, type Story, tourModel } from "../../../domain/tour.ts";
import type { ReeveOptions } from "../../../services/instance.ts";

export const TASK = FAILING_TEST.title;

/** With a message sent first, there is something that a crash must not make happen twice. */
const STORY: Story = {
  ...FAILING_TEST,
  plan: {
    ...FAILING_TEST.plan,
    tasks: [
      { id: "announce", tool: "notify", params: { text: "Fixing the rounding of refunds" } },
      ...FAILING_TEST.plan.tasks.map((task) => ({ ...task, dependencies: ["announce"] })),
    ],
  },
};

export function sentMessages(folder: string): string[] {
  const channel = join(folder, "channel.txt");
  return existsSync(channel) ? readFileSync(channel, "utf8").trimEnd().split("\n") : [];
}

export function currentCode(shop: string): string {
  return readFileSync(join(shop, "src", "refund.js"), "utf8");
}

/** The tour's own home, tool and model. `beforeLastTurn` runs once the message is sent and the edit made. */
export function tourOptions(folder: string, beforeLastTurn?: () => Promise<void>): ReeveOptions {
  const notify = defineTool({
    name: "notify",
    description: "Post a message to the team channel",
    input: z.object({ text: z.string() }),
    run: ({ text }) => appendFileSync(join(folder, "channel.txt"), `${text}\n`),
  });
  const model = tourModel([STORY], ({ last }) => (last ? beforeLastTurn?.() : undefined));
  const { PATH, HOME } = process.env;
  return { home: join(folder, "home"), workspace: folder, tools: [notify], model, env: { PATH, HOME } };
}
