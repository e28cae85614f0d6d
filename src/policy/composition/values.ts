import { isJsonObject, type Json } from "../../domain/json.ts";

/*
 * A rule that tightens must catch every spelling of what it names, and one that allows must cover nothing
 * more than it names. So each matcher here is told which of the two it serves.
 */

/** `*` stands for any text. It takes linear time, where a regular expression could backtrack. */
export function like(pattern: string, text: string): boolean {
  let star = pattern.indexOf("*");
  if (star < 0) return text === pattern;
  if (!text.startsWith(pattern.slice(0, star))) return false;
  let at = star;
  for (let next = pattern.indexOf("*", star + 1); next >= 0; next = pattern.indexOf("*", star + 1)) {
    const piece = pattern.slice(star + 1, next);
    at = text.indexOf(piece, at);
    if (at < 0) return false;
    at += piece.length;
    star = next;
  }
  const last = pattern.slice(star + 1);
  return text.length - last.length >= at && text.endsWith(last);
}

const URL_PATTERN = /^(?:([a-z*][a-z\d+.*-]*):\/\/)?(\[[^\]]*\]|[^/:]*)(?::(\d+|\*))?(\/.*)?$/is;

/** Whether a pattern says something about where a value leads. `*`, `*@*` and `https://*` do not. */
export function isNarrow(pattern: string): boolean {
  const place = pattern.includes("://") ? URL_PATTERN.exec(pattern)?.[2] : pattern.split("@").at(-1);
  return /[\p{L}\p{N}]/u.test(place ?? "");
}

/** The pattern is a host, with a scheme, a port and a path if it wants them. */
export function urlMatches(pattern: string, url: URL, tightens: boolean): boolean {
  const [, scheme, host, port, path] = URL_PATTERN.exec(pattern.replace(/^domain:/, "")) ?? [];
  if (host === undefined) return false;
  const wanted = URL.canParse(`http://${host}`) ? new URL(`http://${host}`).hostname.replaceAll("%2A", "*") : host;
  if (!like(wanted.replace(/\.$/, ""), url.hostname.replace(/\.$/, ""))) return false;
  if (scheme && !tightens && !like(scheme.toLowerCase(), url.protocol.slice(0, -1))) return false;
  const actualPort = url.port || (url.protocol === "https:" ? "443" : "80");
  if (port ? !like(port, actualPort) : !tightens && url.port !== "") return false;
  if (!path || path === "/") return true;
  const given = path.includes("?") ? url.pathname + url.search : url.pathname;
  const decoded = given.replace(/%([0-7][\da-f])/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  return tightens
    ? [given, decoded].some((form) => isAtOrUnder(path.toLowerCase(), resolveDots(form).toLowerCase()))
    : !climbs(decoded) && isAtOrUnder(path, given);
}

function isAtOrUnder(pattern: string, path: string): boolean {
  return like(pattern, path) || like(`${pattern.replace(/\/$/, "")}/*`, path);
}

function climbs(path: string): boolean {
  return path.split(/[/\\]/).includes("..");
}

function resolveDots(path: string): string {
  const kept: string[] = [];
  for (const segment of path.split("/")) {
    if (segment === "..") kept.pop();
    else if (segment !== "." && segment !== "") kept.push(segment);
  }
  return (path.startsWith("/") ? "/" : "") + kept.join("/");
}

function addressesIn(value: string): string[] {
  return value
    .toLowerCase()
    .split(/[\s,;<>]+/)
    .filter(Boolean);
}

function webAddress(value: string): URL | undefined {
  const url = URL.canParse(value.trim()) ? new URL(value.trim()) : undefined;
  return url && /^https?:$/.test(url.protocol) ? url : undefined;
}

/** The ways to read a value, any of which a rule that tightens may catch. */
export interface Readings {
  forms: string[];
  url: URL | undefined;
}

export function readingsOf(value: string): Readings {
  const lower = value.toLowerCase();
  const forms = new Set([lower.trim(), resolveDots(lower), ...(value.includes("@") ? addressesIn(value) : [])]);
  return { forms: [...forms], url: webAddress(value) };
}

export function valueIsCaught(patterns: readonly string[], { forms, url }: Readings): boolean {
  return patterns.some(
    (pattern) => forms.some((form) => like(pattern.toLowerCase(), form)) || (url && urlMatches(pattern, url, true)),
  );
}

/** A `*` does not stretch over a second address, another host or a `..`. */
export function valueIsAllowed(patterns: readonly string[], value: string): boolean {
  if (patterns.includes("*") || patterns.includes(value)) return true;
  const url = webAddress(value);
  if (url) return patterns.some((pattern) => urlMatches(pattern, url, false));
  const forAddresses = patterns.filter((pattern) => pattern.includes("@"));
  const addresses = addressesIn(value);
  const isListed = (address: string): boolean =>
    /^[^@/:]*@[^@/:]*$/.test(address) && forAddresses.some((pattern) => like(pattern.toLowerCase(), address));
  if (addresses.length > 0 && addresses.every(isListed)) return true;
  if (climbs(value)) return false;
  // What is fixed only at its end, such as a host, could otherwise be put after anything.
  const fits = (pattern: string): boolean => !/^\*.*[^*]$/s.test(pattern) || !/[\s,;@?#]|:\/\//.test(value);
  return patterns.some((pattern) => !/@|:\/\//.test(pattern) && fits(pattern) && like(pattern, value));
}

/** Every plain value at a dotted path, through any lists on the way. */
export function valuesAt(value: Json | undefined, path: readonly string[]): string[] {
  if (value === undefined || value === null) return [];
  if (Array.isArray(value)) return value.flatMap((member) => valuesAt(member, path));
  const [key, ...rest] = path;
  if (!isJsonObject(value)) return key === undefined ? [String(value)] : [];
  if (key === undefined) return Object.values(value).flatMap((member) => valuesAt(member, []));
  return Object.hasOwn(value, key) ? valuesAt(value[key], rest) : [];
}
