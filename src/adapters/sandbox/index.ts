import { mkdir, writeFile } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, isAbsolute, resolve } from "node:path";
import { ReeveError } from "../../domain/errors.ts";
import type { CommandRequest, CommandResult, Sandbox, SandboxStatus } from "../../domain/ports/sandbox.ts";
import type { CommandView } from "../../domain/ports/workspace.ts";
import { commandEnvironment, type Environment } from "./environment.ts";
import { findProgram, realPath, statOf } from "./host.ts";
import { layoutArguments } from "./layout.ts";
import { ISOLATION, type Probe, probe } from "./probe.ts";
import { scriptOf } from "./script.ts";
import { type Ending, type Job, supervise } from "./supervise.ts";

export { enclosingRuns } from "./environment.ts";

export interface SandboxOptions {
  /** Reeve's data folder, which commands never see. */
  home: string;
  /** Reeve's own environment. Commands get only its harmless part. */
  env: Environment;
  /** More variables to let through, by name. */
  passEnv?: readonly string[];
  /** More host paths to hide: absolute, or starting with `~/`. */
  hide?: readonly string[];
  /** Applied to a command's output before anything else, tools' own records included, can keep it. */
  redact?(output: string): string;
}

export function createSandbox(options: SandboxOptions): Sandbox {
  let probed: Promise<Probe> | undefined;
  const probeOnce = (): Promise<Probe> => (probed ??= probe(options.env));

  return {
    async status(): Promise<SandboxStatus> {
      const found = await probeOnce();
      return found.available ? { available: true, name: "bubblewrap" } : found;
    },

    async run(request: CommandRequest): Promise<CommandResult> {
      const { place } = request;
      const job = await jobOf(request, options);
      if (!place.sandboxed && !statOf(place.cwd)?.isDirectory()) {
        throw new ReeveError("failed", `The command's folder ${place.cwd} does not exist.`);
      }
      const result = place.sandboxed
        ? await runSandboxed(job, place.view, request.hosts, await probeOnce(), options)
        : resultOf(await supervise({ ...job, cwd: place.cwd }), []);
      return { ...result, output: options.redact?.(result.output) ?? result.output };
    },
  };
}

async function jobOf(request: CommandRequest, { env, passEnv = [] }: SandboxOptions): Promise<Job> {
  const { runId, args, stdin = "", timeoutMs, signal } = request;
  const bash = findProgram("bash", env.PATH) ?? findProgram("bash", undefined);
  if (!bash) throw new ReeveError("failed", "Commands need Bash, and it is not on PATH.");
  const script = await scriptOf(request.line, args);
  const clean = commandEnvironment(env, { runId, passEnv, sandboxed: request.place.sandboxed });
  return { bash, wrapper: [], prelude: "", script, args, cwd: "/", env: clean, stdin, timeoutMs, signal };
}

async function runSandboxed(
  job: Job,
  view: CommandView,
  hosts: readonly string[],
  found: Probe,
  { home, env, hide = [] }: SandboxOptions,
): Promise<CommandResult> {
  if (!found.available) throw new ReeveError("failed", `${found.reason} To fix it: ${found.fix}`);
  const userHome = env.HOME && isAbsolute(env.HOME) ? resolve(env.HOME) : homedir();
  const forbidden = [resolve(home), ...hide.map((path) => resolve(userHome, path.replace(/^~(\/|$)/, "")))];
  const emptyFile = resolve(home, "sandbox-empty");
  if (!statOf(emptyFile)) {
    await mkdir(dirname(emptyFile), { recursive: true, mode: 0o700 });
    await writeFile(emptyFile, "");
  }
  // An account with no home folder of its own still needs somewhere for caches.
  const commandEnv = { ...job.env, HOME: (realPath(userHome) ?? "/") === "/" ? "/tmp" : userHome };

  const proxy = hosts.length > 0 ? await (await import("./proxy.ts")).startProxy(hosts) : undefined;
  const attempt = (canOverlay: boolean): Promise<Ending> => {
    const layout = layoutArguments({ env, userHome, forbidden, emptyFile, view, canOverlay, hasNetwork: !!proxy });
    const wrapper = [found.bwrap, ...ISOLATION, ...layout, ...(proxy?.mount ?? []), "--"];
    return supervise({ ...job, wrapper, env: commandEnv, prelude: proxy?.prelude ?? "" });
  };
  try {
    const first = await attempt(found.canOverlay);
    // Some file systems take no overlay, and a file that was to be hidden can vanish. Nothing has run yet.
    const ending = first.kind === "not_started" ? await attempt(false) : first;
    return resultOf(ending, proxy?.blockedHosts() ?? []);
  } finally {
    await proxy?.close();
  }
}

function resultOf(ending: Ending, blockedHosts: string[]): CommandResult {
  if (ending.kind === "ran") return { exitCode: ending.exitCode, output: ending.output, blockedHosts };
  throw new ReeveError("failed", `The command could not be started: ${ending.reason || "no reason was given"}`);
}
