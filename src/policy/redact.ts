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
    secrets.reduce((result, [secret, marker]) => result.replaceAll(secret, marker), input);

  const json = (value: Json): Json => {
    if (typeof value === "string") return text(value);
    if (Array.isArray(value)) return value.map(json);
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([key, member]) => [text(key), json(member)]));
  };

  const safeLength = (pending: string): number => {
    for (let start = Math.max(0, pending.length - (secrets[0]?.[0].length ?? 0)); start < pending.length; start++) {
      const ending = pending.slice(start);
      if (secrets.some(([secret]) => secret.startsWith(ending))) return start;
    }
    return pending.length;
  };

  return {
    add,
    text,
    json: (value) => (secrets.length > 0 ? json(value) : value),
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
