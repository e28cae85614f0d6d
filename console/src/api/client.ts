import type { Catalogue, Client } from "../../../src/services/catalogue.ts";

/** Such as `runs.show`. Names, inputs and results all come from the server's own catalogue. */
export type ActionName = { [Group in keyof Catalogue]: `${Group}.${keyof Catalogue[Group] & string}` }[keyof Catalogue];

type MethodOf<Name> = Name extends `${infer Group extends keyof Client}.${infer Verb}`
  ? Client[Group][Verb & keyof Client[Group]]
  : never;

export type InputOf<Name extends ActionName> =
  MethodOf<Name> extends (input: infer Input) => unknown ? NonNullable<Input> : never;
export type ResultOf<Name extends ActionName> =
  MethodOf<Name> extends (input: never) => Promise<infer Result> ? Result : never;

export class ApiError extends Error {
  /** 0 when the server could not be reached. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export async function request<Result>(
  method: "POST" | "DELETE",
  path: string,
  body?: unknown,
  signal?: AbortSignal,
): Promise<Result> {
  const headers = { "content-type": "application/json" };
  const response = await fetch(path, { method, headers, body: JSON.stringify(body), signal }).catch(
    (error: unknown) => {
      throw signal?.aborted ? error : new ApiError(0, "The server cannot be reached.");
    },
  );
  const answer = response.headers.get("content-type")?.includes("json") ? await response.json() : undefined;
  if (response.ok) return answer;
  throw new ApiError(response.status, answer?.detail ?? answer?.title ?? `The server answered ${response.status}.`);
}

export function call<Name extends ActionName>(
  name: Name,
  input: InputOf<Name>,
  signal?: AbortSignal,
): Promise<ResultOf<Name>> {
  return request("POST", `/v1/${name.replace(".", "/")}`, input, signal);
}
