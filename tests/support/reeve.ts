import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { z } from "zod";
import { createReeve, defineTool, type PlanInput, type Reeve, type ReeveOptions } from "../../src/index.ts";
import { type Script, type ScriptedTurn, scriptedModel } from "../../src/testing.ts";
import { databaseEnv } from "./postgres.ts";
import { scratchFolder, scratchRepository, writeFiles } from "./scratch.ts";

export const bareEnv = { PATH: process.env.PATH, HOME: process.env.HOME };

interface Setup extends ReeveOptions {
  files?: Record<string, string>;
  script?: Script;
  /** The user's config.yaml. */
  config?: object;
}

/** Reeve on a scratch home and repository. An error in background work fails the test. */
export async function openReeve({ files = { "a.txt": "one\n" }, script, config, ...options }: Setup = {}) {
  const home = options.home ?? scratchFolder();
  const workspace = options.workspace ?? scratchRepository(files);
  if (config) writeFiles(home, { "config.yaml": JSON.stringify(config) });
  const model = scriptedModel(script ?? []);
  const errors: unknown[] = [];
  const reeve = await createReeve({
    onError: (error) => errors.push(error),
    model: script && model,
    ...options,
    env: { ...bareEnv, ...databaseEnv(home), ...options.env },
    home,
    workspace,
  });
  onTestFinished(async () => {
    await reeve.close();
    expect(errors).toEqual([]);
  });
  const read = (path: string) =>
    existsSync(join(workspace, path)) ? readFileSync(join(workspace, path), "utf8") : null;
  return { reeve, home, workspace, model, read };
}

type Tasks = PlanInput["tasks"];

export async function start(reeve: Reeve, tasks: Tasks, rest: Partial<PlanInput> = {}) {
  const plan = await reeve.plans.create({ plan: { summary: "A test plan", tasks, ...rest } });
  return reeve.plans.approve({ id: plan.id, start: true });
}

export async function execute(reeve: Reeve, tasks: Tasks, rest: Partial<PlanInput> = {}) {
  return reeve.runs.wait({ id: (await start(reeve, tasks, rest)).id });
}

export async function ask(reeve: Reeve, task = "Do the work", options = {}) {
  return reeve.runs.wait({ id: (await reeve.runs.start({ task, ...options })).id });
}

export const settled = async (reeve: Reeve, run: Promise<{ id: string }>) => reeve.runs.wait({ id: (await run).id });

export const call = (tool: string, input: unknown = {}) => ({ calls: [{ tool, input }] });

/** Replies by how far the conversation has come, so that it goes on rightly after a restart. */
export const byTurn =
  (...turns: ScriptedTurn[]): Script =>
  ({ messages }) =>
    turns[messages.filter(({ role }) => role === "assistant").length] ?? "Done.";

/** Every tool result that the model had been given by its latest request. */
export function resultsSeen({ requests }: ReturnType<typeof scriptedModel>) {
  return (requests.at(-1)?.messages ?? []).flatMap((message) => (message.role === "tool" ? message.results : []));
}

/** A tool that notes each call by its key. A key in `hold` waits until `release` or an abort. */
export function probe(name: string, effect: "read" | "idempotent" | "write" = "write", hold: string[] = []) {
  const calls: string[] = [];
  const keys: string[] = [];
  const gates = new Map<string, () => void>();
  const failing = new Set<string>();
  const tool = defineTool({
    name,
    description: "Notes a key",
    input: z.object({ key: z.string(), value: z.unknown().optional() }),
    effect,
    async run({ key, value }, { signal, idempotencyKey }) {
      calls.push(key);
      keys.push(idempotencyKey);
      if (hold.includes(key)) {
        await new Promise<void>((resolve, reject) => {
          gates.set(key, resolve);
          signal.addEventListener("abort", () => reject(new Error("aborted")));
        });
      }
      if (failing.has(key)) throw new Error(`${key} broke`);
      return value ?? `${key} done`;
    },
  });
  return {
    tool,
    calls,
    keys,
    failing,
    reached: (key: string) => until(() => calls.includes(key)),
    release(key: string) {
      hold.splice(hold.indexOf(key), 1);
      gates.get(key)?.();
    },
    task: (id: string, ...dependencies: string[]) => ({ id, tool: name, params: { key: id }, dependencies }),
  };
}

export async function until(holds: () => unknown) {
  await expect.poll(async () => Boolean(await holds()), { interval: 5, timeout: 20_000 }).toBe(true);
}

export const statuses = ({ tasks }: { tasks: { id: string; status: string }[] }) =>
  Object.fromEntries(tasks.map(({ id, status }) => [id, status]));
