import { z } from "zod";
import manifest from "../../../package.json" with { type: "json" };
import { SESSION_COOKIE } from "./credentials.ts";
import { schemaOf } from "./input.ts";
import { localInputs, ROUTES, type Route } from "./routes.ts";
import { codeInput, signInInput } from "./sessions.ts";

const TEXT = { type: "string" };

const PROBLEM = {
  type: "object",
  required: ["title", "status", "detail", "code"],
  properties: {
    title: TEXT,
    status: { type: "integer" },
    detail: { ...TEXT, description: "The cause, written for a person" },
    code: { enum: ["invalid", "not_found", "conflict", "denied", "waiting", "failed"] },
    runId: { ...TEXT, description: "The run that the error is about" },
    problems: { type: "array", items: { type: "object", properties: { path: { type: "array" }, message: TEXT } } },
  },
};

const ANSWERS: Record<Route["answer"], object> = {
  json: { description: "What the command prints with --json", content: { "application/json": { schema: {} } } },
  stream: { description: "Server-sent events, then `end`", content: { "text/event-stream": { schema: TEXT } } },
  bytes: { description: "The file", content: { "application/octet-stream": {}, "image/*": {} } },
};

const responses = (answer: Route["answer"]): object => ({
  200: ANSWERS[answer],
  default: { $ref: "#/components/responses/Problem" },
});
const jsonBody = (schema: object): object => ({ content: { "application/json": { schema } } });
const header = (name: string, description: string): object => ({ name, in: "header", description, schema: TEXT });

/** The form that every action has is named after the action; the others, after their address. */
function operationId({ method, path, group, verb }: Route): string {
  if (method === "POST" && path === `/v1/${group}/${verb}`) return `${group}_${verb}`;
  return `${method.toLowerCase()}${path.slice("/v1".length).replace("{id}", "by/id").replaceAll("/", "_")}`;
}

function operationOf(route: Route): object {
  const { method, group, action, key, answer } = route;
  const { properties: all, required: needed = [], ...rest } = schemaOf(action);
  const left = method === "GET" ? [key, ...localInputs(action)] : [key];
  const inputs = Object.entries(all).filter(([name]) => !left.includes(name));
  const required = needed.filter((name) => name !== key);
  const inQuery = inputs.map(([name, schema]) => ({
    name,
    in: "query",
    required: required.includes(name),
    description: schema.description,
    ...(schema.type === "object" ? jsonBody(schema) : { schema }),
  }));
  return {
    operationId: operationId(route),
    tags: [group],
    summary: action.summary,
    description: `Needs the scope \`${action.scope}\`.`,
    parameters: [
      ...(key ? [{ name: "id", in: "path", required: true, description: all[key]?.description, schema: TEXT }] : []),
      ...(method === "GET" ? inQuery : []),
      ...(answer === "stream" ? [header("Last-Event-ID", "Go on after this event")] : []),
      ...(action.scope === "read" ? [] : [header("Idempotency-Key", "A repeat gets the first answer")]),
    ],
    ...(method === "POST" && {
      requestBody: {
        required: required.length > 0,
        ...jsonBody({ ...rest, properties: Object.fromEntries(inputs), required }),
      },
    }),
    responses: responses(answer),
  };
}

function serverOperation(id: string, summary: string, input?: z.ZodType, security: object[] = []): object {
  const requestBody = input && { required: true, ...jsonBody(z.toJSONSchema(input)) };
  return { operationId: id, tags: ["server"], summary, security, requestBody, responses: responses("json") };
}

const RECEPTION = {
  type: "object",
  required: ["status"],
  properties: { status: { enum: ["started", "duplicate", "ignored"] }, runId: TEXT },
};

const DELIVERY = {
  operationId: "hooks_deliver",
  tags: ["triggers"],
  summary: "Deliver a webhook to a trigger",
  description: "Needs no token: the signature, in the trigger's format, is the credential.",
  security: [],
  parameters: [
    { name: "id", in: "path", required: true, description: "The trigger's id", schema: TEXT },
    header("webhook-id", "Standard Webhooks: the message's id, the same in each retry"),
    header("webhook-timestamp", "Standard Webhooks: seconds since 1970"),
    header("webhook-signature", "Standard Webhooks: `v1,` and the HMAC in Base64"),
    header("X-Hub-Signature-256", "GitHub: `sha256=` and the HMAC in hex"),
    header("X-GitHub-Event", "GitHub: the event's name"),
    header("X-GitHub-Delivery", "GitHub: the delivery's id, for the history"),
  ],
  requestBody: {
    required: true,
    content: {
      "application/json": { schema: {} },
      "application/x-www-form-urlencoded": { schema: { type: "object", properties: { payload: TEXT } } },
    },
  },
  responses: {
    ...responses("json"),
    200: { description: "It has had its run already, or is not among the trigger's events", ...jsonBody(RECEPTION) },
    202: { description: "A run was started", ...jsonBody(RECEPTION) },
  },
};

export function openApiDocument(): object {
  const paths: Record<string, Record<string, object>> = {
    "/healthz": { get: serverOperation("health", "Whether the process answers") },
    "/readyz": { get: serverOperation("readiness", "Whether the database answers") },
    "/hooks/{id}": { post: DELIVERY },
    "/v1/session": {
      post: serverOperation("session_create", "Trade a sign-in link's code for a session cookie", signInInput),
      delete: serverOperation("session_end", "Sign out", undefined, [{ session: [] }]),
    },
    "/v1/session/describe": { post: serverOperation("session_describe", "Say what a code is for", codeInput) },
  };
  for (const route of ROUTES)
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operationOf(route) };
  return {
    openapi: "3.1.0",
    info: { title: "Reeve", version: manifest.version, description: manifest.description },
    servers: [{ url: "/" }],
    security: [{ token: [] }, { session: [] }],
    paths,
    components: {
      securitySchemes: {
        token: { type: "http", scheme: "bearer" },
        session: { type: "apiKey", in: "cookie", name: SESSION_COOKIE },
      },
      responses: {
        Problem: { description: "A refusal or failure", content: { "application/problem+json": { schema: PROBLEM } } },
      },
    },
  };
}
