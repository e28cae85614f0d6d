import { isJsonObject, type Json } from "../domain/json.ts";

export interface Redactor {
  /** Hides one more value from now on, such as a token in a server's config. */
  add(name: string, value: string): void;
  text(text: string): string;
  json(value: Json): Json;
  /** For text that arrives in pieces. It holds back an ending that could be the start of a secret. */
  stream(emit: (text: string) => void): { write(piece: string): void; end(): void };
}

const SECRET_NAME = /(^|_)(API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)(_|$)|PASSWORD$/i;

const ISSUED_PREFIXES = ["token", "link", "invite", "session"].map((kind) => `reeve_${kind}_`);
const ISSUED = new RegExp(`(?:${ISSUED_PREFIXES.join("|")})[0-9a-f]{64}`, "gi");
const LONGEST_ISSUED = "reeve_session_".length + 64;

/** Reeve keeps only the hashes of the secrets that it issues, so it knows them by their form. */
export function withoutIssued(text: string): string {
  return text.replace(ISSUED, "[redacted REEVE_SECRET]");
}

function couldStartIssued(ending: string): boolean {
  const lower = ending.toLowerCase();
  return ISSUED_PREFIXES.some(
    (prefix) =>
      prefix.startsWith(lower) || (lower.startsWith(prefix) && /^[0-9a-f]*$/.test(lower.slice(prefix.length))),
  );
}

/** The same value, with every text and key in it changed. */
export function mapTexts(value: Json, change: (text: string) => string): Json {
  if (typeof value === "string") return change(value);
  if (Array.isArray(value)) return value.map((member) => mapTexts(member, change));
  if (!isJsonObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [change(key), mapTexts(member, change)]));
}

/** Hiding a path, or a short plain word such as `postgres`, would garble ordinary output and protect nothing. */
function couldBeSecret(value: string): boolean {
  return value.length >= 8 && !/^([a-z]{0,15}|\/[\w./-]*\/[\w.-]+)$/.test(value);
}

/** Replaces, by value, the variables whose names say that they are secret, and those that are `named`. */
export function createRedactor(env: Readonly<Record<string, string | undefined>>, named: readonly string[]): Redactor {
  const secrets: [secret: string, marker: string][] = [];
  const add = (name: string, given: string): void => {
    const value = given.trim();
    if (!couldBeSecret(value)) return;
    // A value is as good to a reader when it is escaped for JSON or a URL, or in Base64.
    const forms = [
      value,
      JSON.stringify(value).slice(1, -1),
      encodeURIComponent(value),
      Buffer.from(value).toString("base64url").replaceAll("-", "+").replaceAll("_", "/").slice(0, -1),
    ];
    for (const form of forms)
      if (!secrets.some(([known]) => known === form)) secrets.push([form, `[redacted ${name}]`]);
    // Longest first, so that a secret which contains another is hidden whole.
    secrets.sort(([a], [b]) => b.length - a.length);
  };
  for (const [name, value = ""] of Object.entries(env))
    if (SECRET_NAME.test(name) || named.includes(name)) add(name, value);

  const text = (input: string): string =>
    withoutIssued(secrets.reduce((result, [secret, marker]) => result.replaceAll(secret, marker), input));

  const safeLength = (pending: string): number => {
    const longest = Math.max(LONGEST_ISSUED, secrets[0]?.[0].length ?? 0);
    for (let start = Math.max(0, pending.length - longest); start < pending.length; start++) {
      const ending = pending.slice(start);
      if (couldStartIssued(ending) || secrets.some(([secret]) => secret.startsWith(ending))) return start;
    }
    return pending.length;
  };

  return {
    add,
    text,
    json: (value) => mapTexts(value, text),
    stream(emit) {
      let pending = "";
      const release = (length: number): void => {
        if (length > 0) emit(pending.slice(0, length));
        pending = pending.slice(length);
      };
      return {
        write(piece) {
          pending = text(pending + piece);
          release(safeLength(pending));
        },
        end: () => release(pending.length),
      };
    },
  };
}
