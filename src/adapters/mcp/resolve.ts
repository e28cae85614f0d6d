import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, resolve, sep } from "node:path";
import { parseEnv } from "node:util";
import { fingerprint } from "../../domain/json.ts";
import { type Launch, REFERENCE, type Server } from "../../domain/mcp.ts";
import { hide, inputVariable, mapSecrets } from "../../domain/mcp-secrets.ts";
import type { Installation } from "../../domain/settings.ts";

/** Enough to find and run a program, and nothing that holds a key. */
const INHERITED = ["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "LANG", "LC_ALL", "TZ", "TMPDIR"];

function fill(launch: Launch, { env, addSecret }: Installation, folder: string | undefined): Launch {
  const known = new Map([
    ["workspaceFolder", folder],
    ["workspaceFolderBasename", folder && basename(folder)],
    ["userHome", env.HOME ?? homedir()],
    ["pathSeparator", sep],
    ["/", sep],
  ]);
  const text = (value: string): string =>
    value.replace(REFERENCE, (reference, kind: string | undefined, id: string, fallback: string | undefined) => {
      const variable = kind === "input" ? inputVariable(id) : id;
      const isKnown = !kind && known.has(id);
      const found = isKnown ? known.get(id) : env[variable];
      // As in a shell, the default also stands in for an empty value.
      const filled = fallback === undefined ? found : found || fallback;
      if (filled === undefined) {
        const fix = isKnown ? "this project has no folder here" : `the variable ${variable} is not set`;
        throw new Error(`its config uses ${reference}, but ${fix}`);
      }
      if (kind === "input") addSecret(variable, filled);
      return filled;
    });
  const each = (values: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, text(value)]));

  if (launch.transport !== "stdio") return { ...launch, url: text(launch.url), headers: each(launch.headers) };
  const { command, args, cwd, envFile } = launch;
  return {
    ...launch,
    command: text(command),
    args: args.map(text),
    env: each(launch.env),
    cwd: cwd && text(cwd),
    envFile: envFile && text(envFile),
  };
}

/** Where the user's own servers start. In an untrusted repository, `npx` and the like would obey its files. */
export function neutralFolder({ home }: Installation): string {
  return join(home, "mcp");
}

function withEnvironment(launch: Launch, server: Server, installation: Installation): Launch {
  if (launch.transport !== "stdio") {
    if (!/^https?:\/\//i.test(launch.url) || !URL.canParse(launch.url))
      throw new Error("its url is not an http or https address");
    return launch;
  }
  const base = (server.owner === "project" && server.folder) || neutralFolder(installation);
  const inherited = INHERITED.flatMap((name) => (installation.env[name] ? [[name, installation.env[name]]] : []));
  const fromFile = launch.envFile && parseEnv(readFileSync(resolve(base, launch.envFile), "utf8"));
  const env = { ...Object.fromEntries(inherited), ...fromFile, ...launch.env };
  return { ...launch, env, cwd: resolve(base, launch.cwd ?? ".") };
}

/** The launch as it is carried out. Its secrets are redacted from now on. */
export function resolveLaunch(server: Server, installation: Installation): Launch {
  const launch = withEnvironment(fill(server.launch, installation, server.folder), server, installation);
  mapSecrets(launch, (name, secret) => {
    installation.addSecret(name, secret);
    return secret;
  });
  return launch;
}

/** The same for a new token, and for another project's folder; different for another program or address. */
export function originOf(server: Server, installation: Installation): string {
  const launch = mapSecrets(fill(server.launch, installation, "workspace"), hide);
  return fingerprint(launch.transport === "stdio" ? [launch.command, launch.args, launch.cwd] : launch.url);
}
