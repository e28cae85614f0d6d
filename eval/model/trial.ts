import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { loadUserConfig, resolveHome } from "../../src/adapters/settings/index.ts";
import { readSavedKeys } from "../../src/adapters/settings/setup.ts";
import { PROVIDERS } from "../../src/domain/ports/setup.ts";
import { oneLine } from "../../src/domain/text.ts";
import { createReeve, type Reeve, type ReeveOptions, type RunView, type Tool } from "../../src/index.ts";

export interface Setup extends Pick<ReeveOptions, "model"> {
  env: NonNullable<ReeveOptions["env"]>;
  /** The limits of each run. */
  budget: { turns: number; minutes: number; usd: number };
  unsandboxed: boolean;
  /** Whether to print what the model sent and was told. */
  verbose: boolean;
  print(line: string): void;
}

/** Reeve's other variables could lead a trial to real data. A saved key goes by a variable, and so to no other file. */
async function modelSettings(env: Setup["env"]): Promise<{ config: object; variables: Setup["env"] }> {
  const home = resolveHome(env);
  const { model, models, providers = {} } = await loadUserConfig(home);
  const variables = Object.fromEntries(Object.entries(env).filter(([name]) => !/^REEVE_(?!MODEL)/.test(name)));
  const saved = await readSavedKeys(home);
  for (const provider of PROVIDERS.filter((name) => saved[name] && !providers[name]?.keyVariable)) {
    const keyVariable = `SAVED_${provider.toUpperCase()}_KEY`;
    variables[keyVariable] = saved[provider];
    providers[provider] = { ...providers[provider], keyVariable };
  }
  return { config: { model, models, providers }, variables };
}

/** Runs `work` on a home and a workspace of its own, with the user's models and none of their other settings. */
export async function inScratch<Result>(
  { model, env }: Setup,
  { files = {}, tools }: { files?: Record<string, string>; tools?: Tool[] },
  work: (reeve: Reeve) => Promise<Result>,
): Promise<Result> {
  const { config, variables } = await modelSettings(env);
  const root = mkdtempSync(join(tmpdir(), "reeve-eval-"));
  const [home, workspace] = [join(root, "home"), join(root, "workspace")];
  try {
    for (const folder of [home, workspace]) mkdirSync(folder);
    writeFileSync(join(home, "config.yaml"), JSON.stringify(config));
    for (const [path, text] of Object.entries(files)) {
      mkdirSync(dirname(join(workspace, path)), { recursive: true });
      writeFileSync(join(workspace, path), text);
    }
    const reeve = await createReeve({ home, workspace, tools, model, env: variables });
    return await work(reeve).finally(() => reeve.close());
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

/** Waits for a run's end as a person who allows nothing more, and has nothing to add. */
export async function unattended(reeve: Reeve, setup: Setup, { id }: { id: string }): Promise<RunView> {
  let run = await reeve.runs.wait({ id });
  for (let [entry] = run.waitingFor; entry; [entry] = run.waitingFor) {
    if (entry.kind === "question") await reeve.inbox.answer({ id: entry.id, text: "Decide for yourself." });
    else if (entry.kind === "approval") await reeve.inbox.deny({ id: entry.id, reason: "Keep to the grant." });
    else await reeve.inbox.resolve({ id: entry.id, outcome: "give_up" });
    run = await reeve.runs.wait({ id });
  }
  if (setup.verbose) await printExchange(reeve, setup, id);
  // A wrong key or a server that is down says nothing about the model, and must not be scored as its failure.
  if (run.failure?.kind === "model" && run.usage.turns === 0) throw new Error(run.failure.message);
  return run;
}

async function printExchange(reeve: Reeve, { print }: Setup, id: string): Promise<void> {
  const say = (who: string, what: unknown): void =>
    print(`    ${who} ${oneLine(JSON.stringify(what) ?? "", 700)}`.replace(/\p{Cc}/gu, " "));
  for (const event of await reeve.runs.events({ id })) {
    if (event.type === "call:end" || event.type === "call:refuse" || event.type === "thread:note")
      say("<", event.content);
    if (event.type !== "model:reply") continue;
    if (event.problem) say("!", event.problem);
    for (const part of event.content) {
      if (part.type === "call") print(`    > ${oneLine(`${part.name} ${part.input}`, 700)}`.replace(/\p{Cc}/gu, " "));
      else say(">", part.text);
    }
  }
}

export interface Cost {
  turns: number;
  inputTokens: number;
  outputTokens: number;
}

export function costOf(parts: readonly Cost[]): Cost {
  const total = (key: keyof Cost): number => parts.reduce((sum, part) => sum + part[key], 0);
  return { turns: total("turns"), inputTokens: total("inputTokens"), outputTokens: total("outputTokens") };
}

export function describeCost({ turns, inputTokens, outputTokens }: Cost): string {
  return `${turns} turns, ${inputTokens} tokens in, ${outputTokens} out`;
}

export function endingOf({ label, failure }: RunView): string {
  return failure ? `${label}: ${oneLine(failure.message, 160)}` : label;
}
