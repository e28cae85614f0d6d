import { isJsonObject, type Json } from "../domain/json.ts";

/** What an argument does: it says where a call lands, it is what the call carries, or its name does not tell. */
export type ArgumentRole = "authority" | "content" | "unknown";

const AUTHORITY_WORDS = new Set(
  (
    "account address assignee attachment attendee bcc beneficiary contact customer invitee receiver " +
    "branch bucket cc channel cmd command database dest destination " +
    "dir directory domain email endpoint file filename folder host hostname iban link member org owner participant path " +
    "payee phone queue recipient remote repo repository role room script server source sql table target to topic uri url " +
    "user username wallet webhook"
  ).split(" "),
);

const CONTENT_WORDS = new Set(
  "body caption comment content data description detail edit html markdown message note reason subject summary text title value".split(
    " ",
  ),
);

/** A tool's own list is final. Without one, the words of the name decide, the last first: `email_body` is content. */
export function roleOf(name: string, declared: readonly string[] | undefined): ArgumentRole {
  if (declared) return declared.includes(name) ? "authority" : "content";
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z]+/);
  for (const word of words.reverse()) {
    const forms = [word, word.replace(/s$/, ""), word.replace(/es$/, "")];
    if (forms.some((form) => AUTHORITY_WORDS.has(form))) return "authority";
    if (forms.some((form) => CONTENT_WORDS.has(form))) return "content";
  }
  return "unknown";
}

export interface ArgumentValue {
  name: string;
  value: string;
  role: Exclude<ArgumentRole, "content">;
}

const LOOKS_LIKE_A_PLACE = /^(\w+:\/\/\S+|[^\s@]+@[^\s@]+\.\w+|~?\/\S+)$/;

function valuesIn(name: string, value: Json, role: ArgumentRole, byName: boolean): ArgumentValue[] {
  if (Array.isArray(value)) return value.flatMap((member) => valuesIn(name, member, role, byName));
  if (isJsonObject(value)) {
    // A recipient may sit inside a `message`.
    return Object.entries(value).flatMap(([key, member]) => {
      const inner = byName ? roleOf(key, undefined) : role;
      return valuesIn(`${name}.${key}`, member, inner === "unknown" ? role : inner, byName);
    });
  }
  if (role === "content" || value === null || value === "" || typeof value === "boolean") return [];
  return [{ name, value: String(value), role: LOOKS_LIKE_A_PLACE.test(String(value)) ? "authority" : role }];
}

/** Every value of a call that says, or might say, where it lands. */
export function steeringValues(args: Json, declared: readonly string[] | undefined): ArgumentValue[] {
  if (!isJsonObject(args)) return [];
  return Object.entries(args).flatMap(([name, value]) => valuesIn(name, value, roleOf(name, declared), !declared));
}
