import { ReeveError } from "../../domain/errors.ts";
import type { Action } from "../../services/actions/action.ts";
import { actions } from "../../services/catalogue.ts";
import { wrongMethod } from "./problems.ts";

export interface Route {
  method: "GET" | "POST";
  /** With `{id}` where the address names a thing. */
  path: string;
  group: string;
  verb: string;
  action: Action;
  /** The input that `{id}` gives. */
  key?: string;
  answer: "json" | "stream" | "bytes";
}

/** The input that says which of a group's things an action is about. */
function keyOf(verbs: Record<string, Action>, verb: string, { input, positional = [] }: Action): string | undefined {
  if (verb === "create") return undefined;
  if ("id" in input.shape) return "id";
  const [first] = positional;
  return first === (verbs.show ?? verbs.watch)?.positional?.[0] ? first : undefined;
}

function routesOf(group: string, verbs: Record<string, Action>): Route[] {
  const maker = ["create", "start", "add"].find((verb) => verb in verbs);
  return Object.entries(verbs).flatMap(([verb, action]) => {
    const key = keyOf(verbs, verb, action);
    const readable = action.scope === "read" && action.local !== true;
    const usual = verb === "watch" ? "stream" : "json";
    const routes: Route[] = [];
    const add = (method: Route["method"], tail: string, answer: Route["answer"] = usual): void => {
      const named = tail.includes("{id}") ? key : undefined;
      routes.push({ method, path: `/v1/${group}${tail}`, group, verb, action, key: named, answer });
    };
    for (const tail of key ? [`/${verb}`, `/{id}/${verb}`] : [`/${verb}`]) {
      add("POST", tail);
      if (readable) add("GET", tail);
    }
    if (verb === maker) add("POST", "");
    if (readable && verb === "list") add("GET", "");
    if (readable && verb === "show") add("GET", key ? "/{id}" : "");
    if (readable && key && group === "attachments" && verb === "read") add("GET", "/{id}/content", "bytes");
    return routes;
  });
}

export const ROUTES: readonly Route[] = Object.entries(actions).flatMap(([group, verbs]) => routesOf(group, verbs));

const BY_PATH = new Map<string, Route[]>();
for (const route of ROUTES) BY_PATH.set(route.path, [...(BY_PATH.get(route.path) ?? []), route]);

function decoded(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    throw new ReeveError("invalid", `"${segment}" in the address is not valid percent-encoding.`);
  }
}

/** The route of a request, and the input that its address gives. A verb wins over an id that is spelt the same. */
export function findRoute(method: string, pathname: string): { route: Route; named: Record<string, string> } {
  const path = pathname.replace(/\/$/, "");
  const [, , group, id, ...rest] = path.split("/");
  const routes = BY_PATH.get(path) ?? (id ? BY_PATH.get(["/v1", group, "{id}", ...rest].join("/")) : undefined);
  if (!routes) throw new ReeveError("not_found", `There is nothing at ${path}. /openapi.json lists the routes.`);
  const route = routes.find((candidate) => candidate.method === method);
  if (!route) throw wrongMethod(method, [...new Set(routes.map((other) => other.method))]);
  return { route, named: route.key && id ? { [route.key]: decoded(id) } : {} };
}

/** These name files on the server, which an action may write, so a GET does not take them. */
export function localInputs({ local }: Action): readonly string[] {
  return Array.isArray(local) ? local : [];
}
