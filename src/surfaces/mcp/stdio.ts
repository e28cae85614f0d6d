import { finished } from "node:stream/promises";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Agent } from "./agent.ts";
import { mcpServer } from "./server.ts";

/** Serves until the input closes, or the process is told to stop. */
export async function serveOverStdio(agent: Agent, all: boolean): Promise<void> {
  const served = serveStdio(() => mcpServer(agent, all), { onerror: agent.report });
  await new Promise((resolve) => {
    process.once("SIGINT", resolve).once("SIGTERM", resolve);
    // The transport pauses its input when it gives up, as it does on an oversized message.
    process.stdin.once("pause", resolve);
    finished(process.stdin).catch(agent.report).then(resolve);
  });
  await served.close();
}
