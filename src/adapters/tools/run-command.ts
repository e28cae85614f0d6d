import { z } from "zod";
import { ReeveError } from "../../domain/errors.ts";
import type { CommandRequest, CommandResult, Sandbox } from "../../domain/ports/sandbox.ts";
import type { Permit, Tool } from "../../domain/ports/tool.ts";
import { recordedCommand } from "./recovery/record.ts";
import { settle } from "./recovery/settle.ts";

const DEFAULT_TIMEOUT_SECONDS = 10 * 60;
const MAX_TIMEOUT_SECONDS = 2 * 60 * 60;

const WRITE_REFUSED = /read-only file system|EROFS|readonly database/i;
const NO_NETWORK =
  /EAI_AGAIN|ENOTFOUND|ENETUNREACH|network is unreachable|(could not|couldn't|unable to) resolve host|name resolution|dial tcp: lookup/i;

const input = z.strictObject({
  // Trimmed here, so that what runs is what was judged: to Bash, a no-break space is part of a name.
  command: z.string().trim().min(1).describe("A Bash command line, such as: npm test"),
  args: z.array(z.string()).optional().describe("Arguments to add to its end, passed as they are"),
  stdin: z.string().optional().describe("Text for its standard input"),
  timeout_seconds: z.number().positive().max(MAX_TIMEOUT_SECONDS).optional().describe("Default 600"),
  writable: z.boolean().optional().describe("Ask to let it change files"),
  hosts: z.array(z.string().min(1)).optional().describe("Ask to let it reach these hosts, such as example.com"),
});

export function runCommand(sandbox: Sandbox): Tool<z.infer<typeof input>> {
  return {
    name: "run_command",
    description:
      "Run a shell command in the workspace root and wait for it. Unless the plan grants it, it cannot change files or use the network.",
    input,
    effect: "write",
    outputTrust: "untrusted",
    lane: "command",
    authority: ["command", "args", "hosts"],
    settle: (_input, context) => settle(context),

    async inspect({ command, args = [], writable = false, hosts = [] }) {
      return { kind: "command", line: command, args, writable, hosts };
    },

    async run({ command: line, args = [], stdin, timeout_seconds: seconds = DEFAULT_TIMEOUT_SECONDS }, context) {
      const { runId, permit, signal } = context;
      const workspace = await context.workspace();
      // Asked for with no sandbox too, so that the workspace makes its dependency folders ready.
      const view = await workspace.commandView({ writable: permit.writable, sandboxed: permit.sandboxed });
      const place: CommandRequest["place"] = permit.sandboxed
        ? { sandboxed: true, view }
        : { sandboxed: false, cwd: workspace.root };

      return recordedCommand(context, async () => {
        const request = { runId, line, args, stdin, place, hosts: permit.hosts, timeoutMs: seconds * 1000, signal };
        const result = await sandbox.run(request);
        if (result.exitCode === 0) return { exitCode: 0, output: result.output };
        const cause = result.exitCode === null ? `Timed out after ${seconds} seconds` : `Exit code ${result.exitCode}`;
        const lines = [cause, result.output.trimEnd(), adviceOn(result, permit)];
        throw new ReeveError("failed", lines.filter((text) => text !== "").join("\n"));
      });
    },
  };
}

function adviceOn({ output, blockedHosts }: CommandResult, permit: Permit): string {
  if (!permit.sandboxed) return "";
  const advice: string[] = [];
  if (!permit.writable && WRITE_REFUSED.test(output)) {
    advice.push('It ran read-only. To ask to change files, call again with "writable": true.');
  }
  if (blockedHosts.length > 0) {
    advice.push(`Hosts were blocked. To ask for them, call again with "hosts": ${JSON.stringify(blockedHosts)}.`);
  } else if (permit.hosts.length === 0 && NO_NETWORK.test(output)) {
    advice.push('It ran with no network. To ask for it, call again and list the names it needs in "hosts".');
  }
  return advice.length > 0 ? `[${advice.join(" ")}]` : "";
}
