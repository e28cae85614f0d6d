import { z } from "zod";
import { present, ReeveError } from "../../domain/errors.ts";
import { AGENT_SCOPES } from "../../domain/identity.ts";
import type { Principal } from "../../domain/request.ts";
import { invoke } from "../../services/actions/action.ts";
import type { Client } from "../../services/catalogue.ts";
import type { Context, Services } from "../../services/context.ts";
import { asAgent } from "../../services/identity/authenticate.ts";
import type { CatalogueEntry } from "./tools.ts";

/** An MCP caller's way to the catalogue: in this process, or on a server. */
export interface Agent extends Pick<Principal, "scopes" | "onHost"> {
  perform(entry: CatalogueEntry, input: object): Promise<unknown>;
  /** Told of a call that was refused without being tried. */
  noteRefusal?(entry: CatalogueEntry, refusal: ReeveError): Promise<void>;
  report(error: unknown): void;
}

/** Whoever the principal is, here they are an agent. */
export function localAgent(services: Services, person: Principal): Agent {
  const principal = asAgent(person);
  const context: Context = { ...services, principal, surface: "mcp" };
  return {
    scopes: principal.scopes,
    onHost: principal.onHost,
    report: services.report,
    perform: ({ id, declared }, input) => invoke(context, id, declared, input),
    // `invoke` puts a refused change in the audit log. The caller already has the error.
    async noteRefusal({ id, declared }, refusal) {
      const refused = { ...declared, input: z.object({}), handle: () => Promise.reject(refusal) };
      await invoke(context, id, refused, {}).catch((error) => {
        if (!(error instanceof ReeveError)) throw error;
      });
    },
  };
}

type Methods = Record<string, Record<string, (input: object) => Promise<unknown>>>;

/** For a client that is connected with `surface: "mcp"`. A wrong address or token fails here, before anything is served. */
export async function remoteAgent(client: Client, report: Agent["report"]): Promise<Agent> {
  const { scopes } = await client.account.me();
  return {
    scopes: scopes.filter((scope) => AGENT_SCOPES.includes(scope)),
    onHost: false,
    report,
    perform({ id }, input) {
      const [group = "", verb = ""] = id.split(".");
      return present((client as unknown as Methods)[group]?.[verb], `the action ${id}`)(input);
    },
  };
}
