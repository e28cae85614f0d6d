import { ReeveError } from "./errors.ts";
import { asText, isJsonObject, type Json } from "./json.ts";

/** `${{ tasks.ID.output.a[0] }}`, `${{ tasks.ID.status }}`, `${{ item.a }}` or `${{ index }}`. Never an expression. */
export interface Reference {
  text: string;
  from: { task: string; field: "output" | "status" } | "item" | "index";
  path: string[];
}

// A doubled dollar sign keeps the braces as text.
const PLACEHOLDER = /(\$?)\$\{\{([^{}]*)\}\}/g;
const NAME = String.raw`[\p{L}\p{N}_-]+`;
const FORM = new RegExp(String.raw`^(?:tasks\.(${NAME})\.(output|status)|(item|index))((?:\.${NAME}|\[\d+\])*)$`, "u");

function parseReference(text: string, inner: string): Reference {
  const [, task, field, local, path] = FORM.exec(inner.trim()) ?? [];
  if (path === undefined) {
    throw new ReeveError(
      "invalid",
      `${text} is not a reference. Write \${{ tasks.ID.output }}, \${{ item }} or \${{ index }}, or $\${{ to keep it as text`,
    );
  }
  const steps = path.split(/[.[\]]+/).filter(Boolean);
  if (task) return { text, from: { task, field: field === "status" ? "status" : "output" }, path: steps };
  return { text, from: local === "item" ? "item" : "index", path: steps };
}

export function referencesIn(value: Json | undefined): Reference[] {
  if (typeof value === "object" && value !== null) return Object.values(value).flatMap(referencesIn);
  if (typeof value !== "string" || !value.includes("${{")) return [];
  return [...value.matchAll(PLACEHOLDER)]
    .filter(([, escaped]) => !escaped)
    .map(([text, , inner = ""]) => parseReference(text, inner));
}

/**
 * Fills in references, in one pass, so that text which arrives in a value is never read as a reference.
 * A string that is one reference takes the value as it is; inside other text, the value becomes text.
 */
export function fillReferences(value: Json, rootOf: (reference: Reference) => Json): Json {
  if (Array.isArray(value)) return value.map((member) => fillReferences(member, rootOf));
  if (isJsonObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, fillReferences(member, rootOf)]));
  }
  if (typeof value !== "string" || !value.includes("${{")) return value;
  const [first] = referencesIn(value);
  if (first?.text === value) return follow(first, rootOf(first));
  return value.replace(PLACEHOLDER, (text: string, escaped: string, inner: string) => {
    if (escaped) return text.slice(1);
    const reference = parseReference(text, inner);
    return asText(follow(reference, rootOf(reference)));
  });
}

function follow(reference: Reference, root: Json): Json {
  return reference.path.reduce((value: Json, step) => {
    if (typeof value === "object" && value !== null && Object.hasOwn(value, step)) return Reflect.get(value, step);
    const found = isJsonObject(value) ? `the keys ${Object.keys(value).slice(0, 12).join(", ")}` : kindOf(value);
    throw new ReeveError("invalid", `${reference.text} has no value: there is no "${step}" in ${found}`);
  }, root);
}

export function kindOf(value: Json): string {
  if (value === null) return "null";
  return Array.isArray(value) ? `a list of ${value.length}` : `${isJsonObject(value) ? "an" : "a"} ${typeof value}`;
}
