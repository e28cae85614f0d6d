import type { McpPort } from "../../domain/ports/mcp.ts";
import type { Installation } from "../../domain/settings.ts";

export function createMcp(_installation: Installation): McpPort {
  return { async close() {} };
}
