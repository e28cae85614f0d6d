import { createRequire } from "node:module";
import type * as Wasm from "@cedar-policy/cedar-wasm/nodejs";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import type { JsonObject } from "../../domain/json.ts";
import { type CedarRule, CONTEXT_KEYS } from "../../domain/policy.ts";
import type { PolicyPort } from "../../domain/ports/policy.ts";
import { oneLine } from "../../domain/text.ts";

const CEDAR = "@cedar-policy/cedar-wasm/nodejs";
/** Cedar reads JSON to a depth of 128, and a policy stands a few levels down in what it is given. */
const MAX_POLICY_DEPTH = 120;
const MAX_POLICY_CHARS = 1_000_000;
const MAX_PREPARSED_SETS = 512;
const TOO_DEEP = 'is nested too deep. Write a long chain of || as ["a", "b"].contains(x), or split it into several';

interface Instance {
  cedar: typeof Wasm;
  /** Cedar keeps preparsed sets for as long as it lives, so their names are reused, oldest first. */
  preparsed: Map<string, string>;
}

let instance: Instance | undefined;

function loadCedar(): Instance {
  const require = createRequire(import.meta.url);
  // V8 aborts the process if it deoptimises during an inlined Wasm call that returns an object, as Cedar's do.
  require("node:v8").setFlagsFromString("--no-turbo-inline-js-wasm-calls");
  delete require.cache[require.resolve(CEDAR)];
  return { cedar: require(CEDAR), preparsed: new Map() };
}

/** An error that is thrown through Cedar leaves its memory broken for every later call, so it is then loaded afresh. */
function withCedar<T>(work: (loaded: Instance) => T, explain: (cause: unknown) => ReeveError): T {
  instance ??= loadCedar();
  try {
    return work(instance);
  } catch (cause) {
    if (cause instanceof ReeveError) throw cause;
    instance = undefined;
    throw explain(cause);
  }
}

function isDeeperThan(value: unknown, depth: number): boolean {
  if (typeof value !== "object" || value === null) return false;
  return depth === 0 || Object.values(value).some((member) => isDeeperThan(member, depth - 1));
}

const lineAfter = (before: string): number => before.split("\n").length;

function explained(errors: readonly Wasm.DetailedError[]): string {
  return errors.map(({ message, help }) => (help ? `${message} (${help})` : message)).join("; ");
}

export async function parseCedar(name: string, text: string): Promise<CedarRule[]> {
  if (text.length > MAX_POLICY_CHARS)
    throw new ReeveError("invalid", `${name} is over ${MAX_POLICY_CHARS} characters.`);
  return withCedar(
    ({ cedar }) => rulesIn(cedar, name, text),
    (cause) => new ReeveError("invalid", `${name} cannot be read: a policy in it ${TOO_DEEP}.`, { cause }),
  );
}

function rulesIn(cedar: typeof Wasm, name: string, text: string): CedarRule[] {
  const invalid = (line: number, why: string): ReeveError =>
    new ReeveError("invalid", `${name} is not valid Cedar: line ${line}: ${why}`);
  const parts = cedar.policySetTextToParts(text);
  if (parts.type === "failure") {
    // Cedar counts bytes.
    const before = Buffer.from(text).subarray(0, parts.errors[0]?.sourceLocations?.[0]?.start ?? 0);
    throw invalid(lineAfter(before.toString()), explained(parts.errors.slice(0, 1)));
  }
  const lineOf = (source: string): number => lineAfter(text.slice(0, text.indexOf(source)));
  const [template] = parts.policy_templates;
  if (template) throw invalid(lineOf(template), "a template applies to nothing. Name the principal or resource");

  const rules = parts.policies.map((source): CedarRule => {
    const line = lineOf(source);
    const parsed = cedar.policyToJson(source);
    if (parsed.type === "failure") throw invalid(line, explained(parsed.errors));
    const { annotations = {}, ...policy } = parsed.json;
    const mistake = mistakeIn(parsed.json);
    if (mistake) throw invalid(line, mistake);
    return {
      kind: "cedar",
      effect: "ask" in annotations ? "ask" : policy.effect === "permit" ? "allow" : "deny",
      text: annotations.id || oneLine(source, 120),
      line,
      policy: policy as unknown as JsonObject,
      authority: annotations.authority?.split(/[\s,]+/).filter(Boolean) ?? [],
    };
  });
  return rules.sort((a, b) => a.line - b.line);
}

const ENTITY_TYPES = { principal: ["User"], resource: ["Tool", "Attachment", "Project"] };

/** Valid Cedar that could never match, or would fail on every call. */
function mistakeIn(policy: Wasm.PolicyJson): string | undefined {
  if (isDeeperThan(policy, MAX_POLICY_DEPTH)) return `the policy ${TOO_DEEP}`;
  const json = JSON.stringify(policy.conditions);
  for (const [, key = ""] of json.matchAll(/"left":\{"Var":"context"\},"attr":\[?"([^"]*)"/g)) {
    if (!CONTEXT_KEYS.some((known) => known === key))
      return `there is no context.${key}. There are: ${CONTEXT_KEYS.join(", ")}`;
  }
  for (const part of ["principal", "resource"] as const) {
    const [, type] = /"(?:entity_)?type":"([^"]*)"/.exec(JSON.stringify(policy[part])) ?? [];
    if (type && !ENTITY_TYPES[part].includes(type))
      return `a ${part} is never a ${type}. It is one of: ${ENTITY_TYPES[part].join(", ")}`;
  }
  if (policy.annotations && "authority" in policy.annotations && policy.conditions.length === 0)
    return "@authority needs a condition on the arguments that it names";
  return undefined;
}

export const evaluateCedar: PolicyPort["evaluate"] = async (...question) =>
  withCedar(
    (loaded) => evaluate(loaded, ...question),
    (cause) => new ReeveError("failed", messageOf(cause), { cause }),
  );

function evaluate(
  { cedar, preparsed }: Instance,
  ...[policies, request]: Parameters<PolicyPort["evaluate"]>
): Awaited<ReturnType<PolicyPort["evaluate"]>> {
  const key = policies.map(({ id }) => id).join();
  let name = preparsed.get(key);
  if (!name) {
    const [oldest] = preparsed.size < MAX_PREPARSED_SETS ? [] : preparsed;
    name = oldest?.[1] ?? `reeve${preparsed.size}`;
    // As permits, all that hold are reported. Cedar would leave out the permits once a forbid held.
    const permits = policies.map(({ id, policy }) => [id, { ...policy, effect: "permit" }]);
    const parsed = cedar.preparsePolicySet(name, { staticPolicies: Object.fromEntries(permits) });
    if (parsed.type === "failure") throw new ReeveError("failed", explained(parsed.errors));
    if (oldest) preparsed.delete(oldest[0]);
    preparsed.set(key, name);
  }
  const answer = cedar.statefulIsAuthorized({ ...request, entities: [], preparsedPolicySetId: name });
  if (answer.type === "failure") throw new ReeveError("failed", explained(answer.errors));
  const { reason, errors } = answer.response.diagnostics;
  return { satisfied: reason, errors: errors.map(({ policyId, error }) => ({ id: policyId, message: error.message })) };
}
