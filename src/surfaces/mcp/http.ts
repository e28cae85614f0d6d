import { ReeveError } from "../../domain/errors.ts";
import type { Principal } from "../../domain/request.ts";
import type { Services } from "../../services/context.ts";

/** Streamable HTTP, with no session. The caller has checked the token, Host and Origin, which the library does not. */
export async function handleMcpRequest(services: Services, principal: Principal, request: Request): Promise<Response> {
  const tools = new URL(request.url).searchParams.get("tools");
  if (tools !== null && tools !== "all")
    throw new ReeveError("invalid", 'The "tools" parameter must be "all", or be left out for the default tools.');
  const [{ createMcpHandler }, { localAgent }, { mcpServer }] = await Promise.all([
    import("@modelcontextprotocol/server"),
    import("./agent.ts"),
    import("./server.ts"),
  ]);
  // The tool list never changes, so there is nothing to subscribe to.
  const handler = createMcpHandler(() => mcpServer(localAgent(services, principal), tools === "all"), {
    maxSubscriptions: 0,
  });
  return handler.fetch(request);
}
