import { mkdir, writeFile } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { ReeveError } from "../../domain/errors.ts";
import {
  type CommandRequest,
  type CommandResult,
  type ProgramRequest,
  type ProgramSandbox,
  RUN_MARKER_VARIABLE,
  type Sandbox,
  type SandboxStatus,
} from "../../domain/ports/sandbox.ts";
import type { CommandView } from "../../domain/ports/workspace.ts";
import { commandEnvironment, type Environment } from "./environment.ts";
import { findProgram, homeInSandbox, homeOf, statOf } from "./host.ts";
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
  /** Paths within the hidden folders that commands may read, in the same form. */
  show?: readonly string[];
  /** Applied to a command's output before anything else, tools' own records included, can keep it. */
  redact?(output: string): string;
}

export function createSandbox(options: SandboxOptions): Sandbox & ProgramSandbox {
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
        ? await runSandboxed(
            job,
            { view: place.view, hosts: request.hosts.length > 0 ? () => request.hosts : undefined },
            await probeOnce(),
            options,
          )
        : resultOf(await supervise({ ...job, cwd: place.cwd }), []);
      return { ...result, output: options.redact?.(result.output) ?? result.output };
    },

    async serve(request: ProgramRequest): Promise<CommandResult> {
      const { runId, hosts, onBlocked, onStart, signal } = request;
      const { script, args, view, shown } = await (await import("./program.ts")).prepareProgram(
        request,
        homeOf(options.env),
      );
      const { Readable, Writable } = await import("node:stream");
      const job: Job = {
        ...plainJob(runId, true, options),
        script,
        args,
        stdin: (input, output) => onStart(Writable.toWeb(input), Readable.toWeb(output) as ReadableStream<Uint8Array>),
        timeoutMs: undefined,
        signal,
      };
      const room = { view, hosts, onBlocked, shown };
      const result = await runSandboxed(
        { ...job, env: { ...job.env, ...request.env, [RUN_MARKER_VARIABLE]: runId } },
        room,
        await probeOnce(),
        options,
      );
      return { ...result, output: options.redact?.(result.output) ?? result.output };
    },
  };
}

function plainJob(
  runId: string,
  sandboxed: boolean,
  { env, passEnv = [] }: SandboxOptions,
): Pick<Job, "bash" | "wrapper" | "prelude" | "cwd" | "env"> {
  const bash = findProgram("bash", env.PATH) ?? findProgram("bash", undefined);
  if (!bash) throw new ReeveError("failed", "Commands need Bash, and it is not on PATH.");
  return { bash, wrapper: [], prelude: "", cwd: "/", env: commandEnvironment(env, { runId, passEnv, sandboxed }) };
}

async function jobOf(request: CommandRequest, options: SandboxOptions): Promise<Job> {
  const { runId, place, args, stdin = "", timeoutMs, signal } = request;
  const plain = plainJob(runId, place.sandboxed, options);
  return { ...plain, script: await scriptOf(request.line, args), args, stdin, timeoutMs, signal };
}

/** What a sandboxed job has around it. Without `hosts` it has no network. */
interface Room extends Partial<Pick<ProgramRequest, "hosts" | "onBlocked" | "shown">> {
  view: CommandView;
}

async function runSandboxed(
  job: Job,
  { view, hosts, onBlocked, shown = [] }: Room,
  found: Probe,
  { home, env, hide = [], show = [] }: SandboxOptions,
): Promise<CommandResult> {
  if (!found.available) throw new ReeveError("failed", `${found.reason} To fix it: ${found.fix}`);
  const userHome = homeOf(env);
  const onHost = (path: string): string => resolve(userHome, path.replace(/^~(\/|$)/, ""));
  const forbidden = [resolve(home), ...hide.map(onHost)];
  const emptyFile = resolve(home, "sandbox-empty");
  if (!statOf(emptyFile)) {
    await mkdir(dirname(emptyFile), { recursive: true, mode: 0o700 });
    await writeFile(emptyFile, "");
  }
  const commandEnv = { ...job.env, HOME: homeInSandbox(userHome) };

  const proxy = hosts && (await (await import("./proxy.ts")).startProxy(hosts, onBlocked));
  const attempt = (canOverlay: boolean): Promise<Ending> => {
    const layout = layoutArguments({
      env,
      userHome,
      forbidden,
      emptyFile,
      view,
      shown: [...shown, ...show.map(onHost)],
      canOverlay,
      hasNetwork: !!proxy,
    });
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
