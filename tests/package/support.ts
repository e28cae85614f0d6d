import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { writeFiles } from "../support/scratch.ts";

export const ROOT = join(import.meta.dirname, "../..");

/** What a program prints. Any other exit code than the one expected is an error, with all that it printed. */
export async function output(cwd: string, [program = "", ...args]: string[], { env = process.env, code = 0 } = {}) {
  const child = spawn(program, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  const [[exit], stdout, stderr] = await Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]);
  if (exit !== code) throw new Error(`${program} ${args.join(" ")} ended with ${exit}:\n${stdout}${stderr}`);
  return stdout;
}

// The expected errors fail the compile if the types have decayed to `any`.
const PROGRAM = `
import { createReeve, defineTool, ReeveError, type RunView, z } from "reeve";
import { scriptedModel } from "reeve/testing";

const shout = defineTool({
  name: "shout",
  description: "Upper-cases a text",
  input: z.object({ text: z.string() }),
  effect: "read",
  run: ({ text }) => text.toUpperCase(),
});
const reeve = await createReeve({ tools: [shout], model: scriptedModel([]) });
const tasks = [{ id: "shout", tool: "shout", params: { text: "installed" } }];
const plan = await reeve.plans.create({ plan: { summary: "Shout", tasks } });
const started: RunView = await reeve.plans.approve({ id: plan.id, start: true });
const done = await reeve.runs.wait({ id: started.id });
// @ts-expect-error
const refusal = await reeve.runs.show({ id: 1 }).catch((error) => error instanceof ReeveError && error.code);
// @ts-expect-error
done.status satisfies number;
await reeve.close();

z.config(z.locales.fr());
console.log(done.status, done.answer, refusal, z.string().safeParse(1).error?.issues[0]?.message.split(" ")[0]);
`;

export const PROGRAM_PRINTS = "completed INSTALLED invalid Entrée\n";

/** Compiles a strict program against the Reeve in a project's node_modules, with no other types, and runs it. */
export async function compileAndRun(project: string) {
  const compilerOptions = { strict: true, skipLibCheck: false, module: "nodenext", target: "es2022", types: [] };
  writeFiles(project, {
    "program.mts": PROGRAM,
    "tsconfig.json": JSON.stringify({ compilerOptions, files: ["program.mts"] }),
  });
  await output(project, [join(ROOT, "node_modules/.bin/tsc")]);
  const env = { PATH: process.env.PATH, REEVE_HOME: join(project, "home") };
  return output(project, [process.execPath, "program.mjs"], { env });
}
