import { statSync } from "node:fs";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import { isJsonObject, type JsonObject } from "../../domain/json.ts";
import {
  isOff,
  type Launch,
  type Server,
  type ServerConfig,
  type ServerProblem,
  serverConfigSchema,
} from "../../domain/mcp.ts";
import { InvalidInput, problemsOf } from "../../domain/parse.ts";
import { excessOfJson } from "../../domain/sizes.ts";
import { readText } from "./documents.ts";

/** The servers that one file declares. */
export interface ServerFile {
  path: string;
  servers: Record<string, ServerConfig>;
  problems: ServerProblem[];
}

const CALL_TIMEOUT_SECONDS = 300;
const START_TIMEOUT_SECONDS = 60;
const MAX_SERVERS = 100;

/** Most clients write `mcpServers`, VS Code writes `servers`, and a plugin lists its servers at the top. */
function entriesOf(document: JsonObject): { path: string[]; name: string; value: unknown }[] {
  const sections = ["servers", "mcpServers"].filter((key) => key in document);
  if (sections.length === 0)
    return Object.entries(document).flatMap(([name, value]) =>
      isJsonObject(value) ? { path: [name], name, value } : [],
    );
  return sections.flatMap((key) => {
    const section = document[key] ?? {};
    if (!isJsonObject(section)) throw new Error(`${key} must be an object that holds each server by name`);
    return Object.entries(section).map(([name, value]) => ({ path: [key, name], name, value }));
  });
}

async function parseServers(path: string, text: string): Promise<ServerFile> {
  const excess = excessOfJson(text);
  if (excess) throw new Error(`it ${excess}`);
  const jsonc = await import("jsonc-parser");
  const errors: import("jsonc-parser").ParseError[] = [];
  const tree = jsonc.parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const lineAt = (offset: number): number => text.slice(0, offset).split(/\r\n?|\n/).length;
  const [error] = errors;
  if (error) {
    const reason = jsonc.printParseErrorCode(error.error).replace(/\B[A-Z]/g, " $&");
    throw new Error(`line ${lineAt(error.offset)}: ${reason.toLowerCase()}`);
  }
  const file: ServerFile = { path, servers: {}, problems: [] };
  if (!tree) return file;
  const document: unknown = jsonc.getNodeValue(tree);
  if (!isJsonObject(document)) throw new Error("it must hold an object");

  for (const entry of entriesOf(document)) {
    const parsed = serverConfigSchema.safeParse(entry.value);
    if (parsed.success) file.servers[entry.name] = parsed.data;
    else {
      const line = lineAt(jsonc.findNodeAtLocation(tree, entry.path)?.offset ?? 0);
      const { message } = new InvalidInput(`The server at line ${line} of ${path}`, problemsOf(parsed.error));
      file.problems.push({ server: entry.name, message });
    }
  }
  return file;
}

/** These files are often another program's, so what is wrong with one is reported and stops nothing. */
export async function readServerFile(path: string): Promise<ServerFile | undefined> {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
    return await parseServers(path, (await readText(path)) ?? "");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOTDIR") return undefined;
    const message = error instanceof ReeveError ? error.message : `${path} is not valid: ${messageOf(error)}.`;
    return { path, servers: {}, problems: [{ server: path, message }] };
  }
}

function asTexts(values: ServerConfig["env"]): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values ?? {}).flatMap(([name, value]) => (value === null ? [] : [[name, String(value)]])),
  );
}

function launchOf(config: ServerConfig): Launch {
  const { command, args, env, envFile, cwd, type, headers } = config;
  if (!command) {
    const url = config.url ?? config.serverUrl ?? config.httpUrl ?? "";
    return { transport: type === "sse" ? "sse" : "http", url, headers: asTexts(headers) };
  }
  const places = { ...(envFile && { envFile }), ...(cwd && { cwd }) };
  return { transport: "stdio", command, args: (args ?? []).map(String), env: asTexts(env), ...places };
}

/** Where files share a name, the later one wins, even to switch the server off. */
export function serversOf(
  files: readonly (ServerFile & Pick<Server, "owner">)[],
  folder: string | undefined,
): { servers: Server[]; problems: ServerProblem[] } {
  const byName = new Map<string, Server>();
  for (const { path, owner, servers } of files) {
    for (const [given, config] of Object.entries(servers)) {
      // A dot would make `server.tool` ambiguous.
      const name = given.replace(/[^\p{L}\p{N}_-]+/gu, "-");
      byName.delete(name);
      if (isOff(config)) continue;
      byName.set(name, {
        name,
        file: path,
        owner,
        folder,
        launch: launchOf(config),
        only: config.tools?.includes("*") ? undefined : (config.tools ?? undefined),
        except: config.disabledTools ?? [],
        timeoutMs: (config.timeoutSeconds ?? CALL_TIMEOUT_SECONDS) * 1000,
        startTimeoutMs: (config.startTimeoutSeconds ?? START_TIMEOUT_SECONDS) * 1000,
      });
    }
  }
  const servers = [...byName.values()];
  const over = servers.splice(MAX_SERVERS).map(({ name }) => ({
    server: name,
    message: `The server "${name}" is past the limit of ${MAX_SERVERS} servers.`,
  }));
  return { servers, problems: [...files.flatMap(({ problems }) => problems), ...over] };
}
