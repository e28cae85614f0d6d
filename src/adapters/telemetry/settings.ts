import { readFile } from "node:fs/promises";
import { unescape as percentDecode } from "node:querystring";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import type { Installation } from "../../domain/settings.ts";

type Env = Installation["env"];

export interface ExporterSettings {
  url: URL;
  protocol: "http/protobuf" | "http/json";
  headers: Record<string, string>;
  gzip: boolean;
  timeoutMs: number;
  tls: { ca?: Buffer; cert?: Buffer; key?: Buffer };
  resource: Record<string, string>;
  /** The share of traces that are kept. */
  ratio: number;
  delayMs: number;
  maxBatch: number;
  maxQueue: number;
  maxValueChars: number;
  content: boolean;
}

const DEFAULT_ENDPOINT = "http://localhost:4318";
const SECRET_HEADER = /auth|key|token|secret|team/i;
/** The longest that a timer can wait. */
const MAX_NUMBER = 2 ** 31 - 1;

function wrong(name: string, problem: string): ReeveError {
  return new ReeveError("invalid", `No traces are sent: ${name} ${problem}`);
}

function choice<Value extends string>(env: Env, name: string, values: readonly [Value, ...Value[]]): Value {
  const given = env[name]?.trim().toLowerCase() || values[0];
  const value = values.find((each) => each === given);
  if (value === undefined) throw wrong(name, `is "${env[name]}". Use one of: ${values.join(", ")}.`);
  return value;
}

function count(env: Env, name: string, otherwise: number): number {
  const value = env[name]?.trim() ? Number(env[name]) : otherwise;
  if (!Number.isInteger(value) || value < 0) throw wrong(name, `is "${env[name]}". Use a whole number.`);
  // Zero means no limit, except for the delay.
  return value === 0 && !name.endsWith("DELAY") ? MAX_NUMBER : Math.min(value, MAX_NUMBER);
}

/** `a=1,b=two%20words`. The value is never quoted in an error, since it may hold a key. */
function pairs(env: Env, name: string): Record<string, string> {
  const entries = (env[name] ?? "").split(",").filter((entry) => entry.trim() !== "");
  return Object.fromEntries(
    entries.map((entry) => {
      const [, key, value = ""] = /^\s*([^=\s]+)\s*=(.*)$/.exec(entry) ?? [];
      if (key === undefined) throw wrong(name, "must be name=value pairs, separated by commas.");
      return [percentDecode(key), percentDecode(value.trim())];
    }),
  );
}

function urlOf({ env, user }: Installation): URL {
  const exact = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT;
  const text = exact || env.OTEL_EXPORTER_OTLP_ENDPOINT || user.telemetry?.endpoint || DEFAULT_ENDPOINT;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:")
    throw wrong(`OTEL_EXPORTER_OTLP_${exact ? "TRACES_" : ""}ENDPOINT`, "must start with http:// or https://.");
  if (!exact) url.pathname = `${url.pathname.replace(/\/$/, "")}/v1/traces`;
  return url;
}

/** A run's trace has no parent, so each parent-based sampler comes to the same as the one it wraps. */
function ratioOf(env: Env): number {
  const plain = ["always_on", "always_off", "traceidratio"] as const;
  const sampler = choice(env, "OTEL_TRACES_SAMPLER", [...plain, ...plain.map((name) => `parentbased_${name}`)]);
  if (!sampler.endsWith("ratio")) return sampler.endsWith("on") ? 1 : 0;
  const ratio = Number(env.OTEL_TRACES_SAMPLER_ARG || 1);
  if (ratio >= 0 && ratio <= 1) return ratio;
  throw wrong("OTEL_TRACES_SAMPLER_ARG", `is "${env.OTEL_TRACES_SAMPLER_ARG}". Use a number from 0 to 1.`);
}

async function fileIn(env: Env, name: string): Promise<Buffer | undefined> {
  const path = env[name];
  if (!path) return undefined;
  return readFile(path).catch((error) => Promise.reject(wrong(name, `cannot be read: ${messageOf(error)}`)));
}

/** The standard variables, from the instance's own environment, which need not be the process's. */
export async function exporterSettings(installation: Installation): Promise<ExporterSettings> {
  const { env, user, addSecret } = installation;
  const otlp = (name: string): string =>
    `OTEL_EXPORTER_OTLP_${env[`OTEL_EXPORTER_OTLP_TRACES_${name}`] ? "TRACES_" : ""}${name}`;
  const headers = pairs(env, otlp("HEADERS"));
  for (const [name, value] of Object.entries(headers))
    if (SECRET_HEADER.test(name)) addSecret("OTEL_EXPORTER_OTLP_HEADERS", value.replace(/^(Bearer|Basic) /i, ""));
  choice(env, "OTEL_TRACES_EXPORTER", ["otlp"]);
  const lengthLimit = `OTEL_${env.OTEL_SPAN_ATTRIBUTE_VALUE_LENGTH_LIMIT ? "SPAN_" : ""}ATTRIBUTE_VALUE_LENGTH_LIMIT`;
  const captures = /^(true|span_only|span_and_event)$/i.test(
    env.OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT ?? "",
  );
  return {
    url: urlOf(installation),
    protocol: choice(env, otlp("PROTOCOL"), ["http/protobuf", "http/json"]),
    headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value])),
    gzip: choice(env, otlp("COMPRESSION"), ["none", "gzip"]) === "gzip",
    timeoutMs: count(env, otlp("TIMEOUT"), 10_000),
    tls: {
      ca: await fileIn(env, otlp("CERTIFICATE")),
      cert: await fileIn(env, otlp("CLIENT_CERTIFICATE")),
      key: await fileIn(env, otlp("CLIENT_KEY")),
    },
    resource: {
      ...pairs(env, "OTEL_RESOURCE_ATTRIBUTES"),
      ...(env.OTEL_SERVICE_NAME && { "service.name": env.OTEL_SERVICE_NAME }),
    },
    ratio: ratioOf(env),
    delayMs: count(env, "OTEL_BSP_SCHEDULE_DELAY", 5000),
    maxBatch: count(env, "OTEL_BSP_MAX_EXPORT_BATCH_SIZE", 512),
    // The usual 2,048 would not hold the spans of one large plan.
    maxQueue: count(env, "OTEL_BSP_MAX_QUEUE_SIZE", 16_384),
    maxValueChars: count(env, lengthLimit, 0),
    content: user.telemetry?.content ?? captures,
  };
}
