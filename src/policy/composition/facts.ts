import { isJsonObject, type Json, type JsonObject } from "../../domain/json.ts";
import type { PolicySubject } from "../../domain/policy.ts";
import type { CedarRequest } from "../../domain/ports/policy.ts";
import { commandsIn, quoted, readScript, type SimpleCommand } from "./shell.ts";
import { type Readings, readingsOf, valuesAt } from "./values.ts";

/** A subject, with what is costly to work out done once and only if a rule asks. */
export interface Facts {
  subject: PolicySubject;
  /** The tool, or else the action. */
  name: string;
  /** The command line with its arguments, or nothing. */
  line: string;
  url: URL | undefined;
  /** The line's simple commands as written. */
  parts(): readonly SimpleCommand[];
  /** All that the line may run. */
  commands(): readonly (readonly string[])[];
  /** The values of the argument at a dotted path, or of all arguments for an empty one. */
  values(key: string): string[];
  readings(key: string): Readings[];
}

function remembered<T>(work: (key: string) => T): (key: string) => T {
  const known = new Map<string, T>();
  return (key) => {
    const value = known.get(key) ?? work(key);
    known.set(key, value);
    return value;
  };
}

export function factsOf(subject: PolicySubject): Facts {
  const { access, args, authority } = subject;
  const line = access?.kind === "command" ? `${access.line.trim()} ${quoted(access.args)}`.trim() : "";
  const stdin = isJsonObject(args) && typeof args.stdin === "string" ? args.stdin : undefined;
  let parts: ReturnType<Facts["parts"]> | undefined;
  let commands: ReturnType<Facts["commands"]> | undefined;
  const values = remembered((key) => {
    const judged = Object.hasOwn(authority, key) ? (authority[key] ?? []) : [];
    return [...new Set([...valuesAt(args, key ? key.split(".") : []), ...judged])];
  });
  return {
    subject,
    values,
    readings: remembered((key) => values(key).map(readingsOf)),
    name: subject.tool ?? subject.action,
    line,
    url: access?.kind === "fetch" ? new URL(access.url) : undefined,
    parts: () => (parts ??= readScript(line).parts),
    commands: () => (commands ??= line ? commandsIn(line, stdin) : []),
  };
}

export function resourceOf({ tool, attachment, projectId }: PolicySubject): CedarRequest["resource"] {
  if (tool) return { type: "Tool", id: tool };
  return attachment ? { type: "Attachment", id: attachment.name } : { type: "Project", id: projectId };
}

/** Cedar has no null and no fractions, and would take a few keys for its own entities and extensions. */
function forCedar(value: Json): Json {
  if (typeof value === "number") return Number.isSafeInteger(value) ? value : String(value);
  if (Array.isArray(value)) return value.filter((member) => member !== null).map(forCedar);
  if (!isJsonObject(value)) return value;
  const kept = Object.entries(value).filter(([key, member]) => member != null && !/^__(?:entity|extn|expr)$/.test(key));
  return Object.fromEntries(kept.map(([key, member]) => [key, forCedar(member)]));
}

/** What does not apply is empty, never missing: reading a missing key is an error, and an error denies. */
const CONTEXT: Record<string, (facts: Facts) => Json> = {
  name: ({ name }) => name,
  org: ({ subject }) => subject.orgId,
  project: ({ subject }) => subject.projectId,
  conversation: ({ subject }) => subject.conversationId ?? "",
  agent: ({ subject }) => subject.agent ?? "",
  risk: ({ subject }) => subject.risk,
  trust: ({ subject }) => subject.trust,
  effect: ({ subject }) => subject.effect ?? "",
  access: ({ subject }) => subject.access?.kind ?? "",
  path: ({ subject: { access } }) => (access && "target" in access ? access.target.path : ""),
  command: ({ line }) => line,
  commands: ({ commands }) => commands().map(([program = ""]) => program),
  url: ({ url }) => url?.href ?? "",
  host: ({ url }) => url?.hostname.replace(/\.$/, "") ?? "",
  args: ({ subject }) => forCedar(isJsonObject(subject.args) ? subject.args : {}),
  authority: ({ subject }) => forCedar(subject.authority),
  attachment: ({ subject }) => subject.attachment ?? { name: "", mediaType: "", bytes: 0 },
};

/** Only the keys that the policies read are passed, since Cedar's time goes on reading its input. */
export function requestOf(facts: Facts, keys: Iterable<string>, matched: string[]): CedarRequest {
  const context: JsonObject = { matched };
  for (const key of keys) context[key] ??= CONTEXT[key]?.(facts) ?? "";
  const { subject } = facts;
  return {
    principal: { type: "User", id: subject.principalId },
    action: { type: "Action", id: subject.action },
    resource: resourceOf(subject),
    context,
  };
}
