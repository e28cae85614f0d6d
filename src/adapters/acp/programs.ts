import { readFileSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { join } from "node:path";
import { ReeveError } from "../../domain/errors.ts";
import type { ProgramConfig } from "../../domain/outside-agents.ts";
import type { OutsideProgram, OutsideUse } from "../../domain/ports/outside-agents.ts";
import type { Installation } from "../../domain/settings.ts";
import { findProgram, homeOf, ifReachable, isWithin, statOf } from "../sandbox/host.ts";
import { PRESETS, type Preset } from "./presets.ts";

/** A preset with the owner's changes, or the owner's own entry. */
export interface Program extends Preset, Pick<ProgramConfig, "shareWith"> {
  name: string;
}

export interface InstalledProgram extends Program {
  path: string;
}

export interface Login {
  files: string[];
  variables: Record<string, string>;
}

const SECRET_NAME = /key|token|secret|access|refresh|password|authorization|credential/i;
/** A setting in JSON, TOML, YAML or a shell's form. */
const NAMED_VALUE = /(?<![\w.-])([\w.-]+)["']?[ \t]*[:=][ \t]*(?:"([^"\\\n]{16,})"|'?([^\s"'\\,{}]{16,}))/g;
const BARE_TOKEN = /^[^\s"'{}=:]{16,}=*$/;

function namesOf({ user }: Installation): string[] {
  return [...new Set([...Object.keys(PRESETS), ...Object.keys(user.outsideAgents ?? {})])];
}

export function programNamed(installation: Installation, name: string): Program {
  const names = namesOf(installation);
  if (!names.includes(name)) {
    const how = "The machine's owner can add one under outsideAgents in Reeve's own config.yaml.";
    throw new ReeveError("invalid", `There is no outside agent "${name}"; there are ${names.join(", ")}. ${how}`);
  }
  const preset = PRESETS[name];
  const own = installation.user.outsideAgents?.[name];
  return { name, command: [], ...preset, ...own, env: { ...preset?.env, ...own?.env } };
}

function onHost({ env }: Installation, path: string): string {
  return path.startsWith("~/") ? join(homeOf(env), path.slice(2)) : path;
}

/** A relative path is never looked up, since it would name whatever the current folder holds. */
function locate(installation: Installation, named = ""): string | undefined {
  if (!named.includes("/")) return named ? findProgram(named, installation.env.PATH) : undefined;
  const path = onHost(installation, named);
  return path.startsWith("/") && statOf(path)?.isFile() ? path : undefined;
}

function notInstalled({ name, command: [first], install }: Program): { detail: string; fix?: string } {
  if (first === undefined) return { detail: `outsideAgents.${name} needs a command.` };
  return {
    detail: `${name} needs ${first}, which is ${first.includes("/") ? "no absolute path to a file" : "not on PATH"}.`,
    fix: install,
  };
}

function presentLogin(installation: Installation, { login = [], passEnv = [] }: Program): Login {
  const { env } = installation;
  return {
    files: login.filter((path) => statOf(onHost(installation, path))?.isFile()),
    variables: Object.fromEntries(passEnv.flatMap((name) => (env[name] ? [[name, env[name]]] : []))),
  };
}

export function findPrograms(installation: Installation): OutsideProgram[] {
  return namesOf(installation).flatMap((name): OutsideProgram[] => {
    const program = programNamed(installation, name);
    const path = locate(installation, program.command[0]);
    const { files, variables } = presentLogin(installation, program);
    const login = [...files, ...Object.keys(variables)];
    const own = installation.user.outsideAgents?.[name];
    if (!path)
      return own || locate(installation, program.adapts) ? [{ name, login, problem: notInstalled(program) }] : [];
    if (login.length > 0 || !program.signIn || own?.env) return [{ name, path, login }];
    return [
      { name, path, login, problem: { detail: `${name} is at ${path}, but has no login.`, fix: program.signIn } },
    ];
  });
}

export async function usableProgram(
  installation: Installation,
  { program: name, principal, source }: OutsideUse,
): Promise<InstalledProgram> {
  const program = programNamed(installation, name);
  if (!principal.onHost && !program.shareWith?.includes(principal.orgId)) {
    throw new ReeveError(
      "denied",
      `${name} runs with the login of this machine's owner, who has not shared it. They can list ${principal.orgId} under outsideAgents.${name}.shareWith.`,
    );
  }
  const path = locate(installation, program.command[0]);
  if (!path) {
    const { detail, fix } = notInstalled(program);
    throw new ReeveError("invalid", fix ? `${detail} To install it: ${fix}` : detail);
  }
  // `npm start` and `npx` put a repository's own programs first on PATH.
  const top = source.kind === "remote" ? undefined : source.kind === "git" ? source.top : source.path;
  const byName = !program.command[0]?.includes("/");
  if (byName && top && [path, await realpath(path)].some((each) => isWithin(each, top))) {
    throw new ReeveError(
      "denied",
      `${path} is inside the workspace, so it is not given your login. To use it, put its full path in outsideAgents.${name}.command.`,
    );
  }
  return { ...program, path };
}

function secretsIn(text: string): string[] {
  return Array.from(text.matchAll(NAMED_VALUE)).flatMap(([, name = "", quoted, bare = ""]) =>
    SECRET_NAME.test(name) ? [(quoted ?? bare).replace(/^(Bearer|Basic) /, "")] : [],
  );
}

/** What the program is given to sign in with. The agent can read it, so its secrets are redacted from now on. */
export function loginOf(installation: Installation, program: Program): Login {
  const login = presentLogin(installation, program);
  const variables = Object.entries({ ...program.env, ...login.variables });
  const texts = login.files.map((path) => ifReachable(() => readFileSync(onHost(installation, path), "utf8")) ?? "");
  const secrets = [
    ...variables.flatMap(([name, value]) => (SECRET_NAME.test(name) ? [value] : secretsIn(value))),
    ...texts.flatMap((text) => BARE_TOKEN.exec(text.trim()) ?? secretsIn(text)),
  ];
  for (const secret of secrets) installation.addSecret(`${program.name} login`, secret);
  return login;
}

/** A program that has left the config has no login here to hide. */
export function hideLogin(installation: Installation, name: string): void {
  if (namesOf(installation).includes(name)) loginOf(installation, programNamed(installation, name));
}
