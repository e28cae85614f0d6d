import { z } from "zod";
import { fingerprint, type JsonObject } from "./json.ts";
import type { Effect } from "./ports/tool.ts";

const word = z.string().trim().min(1);
const scalar = z.union([z.string(), z.number(), z.boolean()]);
const seconds = z.number().positive().max(86_400);
const TRANSPORTS = ["stdio", "local", "http", "streamable-http", "streamableHttp", "remote", "sse"] as const;

/** One server, as MCP clients write it. Keys that only other clients know are dropped. */
export const serverConfigSchema = z
  .object({
    type: z.enum(TRANSPORTS).nullish().describe("Needed only for the older sse transport."),
    command: word.nullish().describe("The program to start."),
    args: z.array(scalar).nullish(),
    env: z.record(z.string(), scalar.nullable()).nullish().describe("Added to a clean environment."),
    envFile: word.nullish().describe("A file of NAME=value lines, added before env."),
    cwd: word.nullish(),
    url: word.nullish().describe("The address of a server that is already running."),
    serverUrl: word.nullish().describe("The same as url."),
    httpUrl: word.nullish().describe("The same as url."),
    headers: z.record(z.string(), scalar).nullish(),
    disabled: z.boolean().nullish(),
    enabled: z.boolean().nullish(),
    tools: z.array(word).nullish().describe("The only tools to use; * is all of them."),
    disabledTools: z.array(word).nullish(),
    timeoutSeconds: seconds.nullish().describe("How long one call may take."),
    startTimeoutSeconds: seconds.nullish().describe("How long the server may take to start."),
  })
  .refine(
    (server) => isOff(server) || !server.command !== !(server.url ?? server.serverUrl ?? server.httpUrl),
    "needs either a command or a url",
  );

export type ServerConfig = z.output<typeof serverConfigSchema>;

export function isOff({ disabled, enabled }: { disabled?: boolean | null; enabled?: boolean | null }): boolean {
  return disabled === true || enabled === false;
}

/** How to reach a server. In a `Server`, its references are not yet filled in. */
export type Launch =
  | { transport: "stdio"; command: string; args: string[]; env: Record<string, string>; envFile?: string; cwd?: string }
  | { transport: "http" | "sse"; url: string; headers: Record<string, string> };

/** It may hold secrets, so it is never shown or stored. */
export interface Server {
  name: string;
  file: string;
  owner: "user" | "project";
  /** The project's folder, where it has one. */
  folder?: string;
  launch: Launch;
  only?: string[];
  except: string[];
  timeoutMs: number;
  startTimeoutMs: number;
}

/** A server as a person may see it. */
export type ServerSummary = Launch & { name: string; file: string; variables: string[] };

export interface ServerProblem {
  /** The server's name, or the file that could not be read. */
  server: string;
  message: string;
}

/** `${NAME}`, `${env:NAME}`, `${input:id}`, each with an optional `:-default`. */
export const REFERENCE = /\$\{(?:(env|input):(?!-))?([^{}:]+)(?::-([^{}]*))?\}/g;

export interface Hints {
  readOnlyHint?: boolean;
  destructiveHint?: boolean;
  idempotentHint?: boolean;
  openWorldHint?: boolean;
}

/** What a server says of one tool. */
export interface Definition {
  name: string;
  description: string;
  inputSchema: JsonObject;
  outputSchema?: JsonObject;
  hints: Hints;
}

export const CLASSIFIABLE_TRUST = ["verified", "standard", "untrusted", "hostile"] as const;

export interface Classification {
  effect: Effect;
  trust: (typeof CLASSIFIABLE_TRUST)[number];
  destructive: boolean;
  authority?: string[];
}

const UNCLASSIFIED: Classification = { effect: "write", trust: "untrusted", destructive: false };

/** A definition, and the fingerprint of the command or URL that gave it. */
interface Sighting {
  origin: string;
  definition: Definition;
}

export interface KnownTool {
  /** `server.tool` */
  name: string;
  /** False once the server stops listing it. It is kept, so that it cannot come back changed and pass as new. */
  offered: boolean;
  latest: Sighting;
  /** What a person confirmed or, failing that, what was first seen. */
  accepted: Sighting;
  confirmation?: { classification: Classification; from: "hints" | "person"; by: string; at: number };
}

export function hasChanged({ latest, accepted }: KnownTool): boolean {
  // Every run asks this of every tool, and the plain texts nearly always settle it.
  return JSON.stringify(latest) !== JSON.stringify(accepted) && fingerprint(latest) !== fingerprint(accepted);
}

export function classificationOf(tool: KnownTool): Classification {
  return tool.confirmation && !hasChanged(tool) ? tool.confirmation.classification : UNCLASSIFIED;
}

/** No hint raises trust. A read of the open world sends its arguments out, so it stays an outward call. */
export function suggestedBy(hints: Hints): Classification {
  // These are the protocol's own defaults.
  const { readOnlyHint, destructiveHint = true, idempotentHint, openWorldHint = true } = hints;
  if (readOnlyHint) return { ...UNCLASSIFIED, effect: openWorldHint ? "idempotent" : "read" };
  return { ...UNCLASSIFIED, effect: idempotentHint ? "idempotent" : "write", destructive: destructiveHint };
}
