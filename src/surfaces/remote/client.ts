import { actions } from "../../services/catalogue.ts";
import type { Reeve } from "../../services/instance.ts";
import { type OwnFiles, withOwnFiles } from "./own-files.ts";
import { createTransport } from "./transport.ts";
import { watch } from "./watch.ts";

export interface Connection {
  url: string;
  token: string | undefined;
  /** What the server records as the requests' surface. As `mcp`, the client can decide nothing. */
  surface?: "cli" | "mcp";
  /** This machine's files, for the inputs that name one. Without them, such inputs are refused. */
  files?: OwnFiles;
}

/** The catalogue as functions that a server carries out. Nothing is sent until one is called. */
export function connect({ url, token, surface = "cli", files }: Connection): Reeve {
  const transport = createTransport(url, token, surface);
  const groups = Object.entries(actions).map(([group, verbs]) => {
    const methods = Object.entries(verbs).map(([verb, action]) => {
      const path = `/v1/${group}/${verb}`;
      const send = (input: object): Promise<unknown> =>
        verb === "watch" ? watch(transport, path, input) : transport.call(path, input);
      return [verb, (input = {}) => withOwnFiles({ name: `${group}.${verb}`, action, input, send }, files)];
    });
    return [group, Object.fromEntries(methods)];
  });
  return { ...Object.fromEntries(groups), close: async () => transport.close() };
}
