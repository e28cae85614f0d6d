import { z } from "zod";
import { messageOf, present } from "../../../domain/errors.ts";
import { parseInput } from "../../../domain/parse.ts";
import type { Access, Effect } from "../../../domain/ports/tool.ts";
import { type CallState, type RunState, workspaceSpecOf } from "../../../domain/run-state.ts";
import { commandIsGranted } from "../../../policy/commands.ts";
import { ruleOn } from "../../../policy/gate.ts";
import type { Facts } from "../../../policy/rulings.ts";
import { subjectOfCall } from "../../../policy/subject.ts";
import type { Inspection } from "../inspection.ts";
import { attach, sharingOf } from "../moving.ts";
import type { ExecutorPorts } from "../ports.ts";
import { askerOf } from "./calls.ts";

const MAX_PATHS = 200;

/** An outside agent runs its own commands, so Reeve cannot make one read-only. Any but these is taken to write. */
const ONLY_LOOKS = ["ls", "pwd", "cat", "head", "tail", "wc", "grep", "git status", "git diff", "git log", "git show"];

const files = z.object({ path: z.string().min(1), also: z.array(z.string().min(1)).max(MAX_PATHS).default([]) });
const command = z.object({ command: z.string().min(1) });
const fetched = z.object({ url: z.url({ protocol: /^https?$/ }) });

async function touchedBy(
  { workspaces }: ExecutorPorts,
  call: CallState,
  run: RunState,
): Promise<{ effect: Effect; accesses: Access[] }> {
  const read = <T>(schema: z.ZodType<T>): T => parseInput(schema, call.args, `The request for ${call.tool}`);
  const paths = async (kind: "read" | "write"): Promise<{ effect: Effect; accesses: Access[] }> => {
    const { path, also } = read(files);
    const workspace = await workspaces.open(workspaceSpecOf(run));
    const targets = await Promise.all([path, ...also].map((each) => workspace.resolve(each)));
    return { effect: kind, accesses: targets.map((target) => ({ kind, target })) };
  };
  switch (call.tool) {
    case "read_file":
    case "search_files":
      return paths("read");
    case "write_file":
    case "edit_file":
    case "delete_file":
      return paths("write");
    case "run_command": {
      const { command: line } = read(command);
      const writable = !askerOf(call).readOnly && !commandIsGranted(ONLY_LOOKS, line);
      return { effect: "write", accesses: [{ kind: "command", line, args: [], writable, hosts: [] }] };
    }
    case "fetch_url":
      return { effect: "read", accesses: [{ kind: "fetch", url: read(fetched).url }] };
    default:
      return { effect: "write", accesses: [{ kind: "external" }] };
  }
}

/** What an outside agent's request would touch. One answer covers all of its files, so it is judged by the worst. */
export async function inspectOutside(ports: ExecutorPorts, call: CallState, run: RunState): Promise<Inspection> {
  try {
    const shared = sharingOf(ports, call, run);
    const first = shared && (await attach(ports, shared, run));
    if (first) return { valid: false, first };
    const { effect, accesses } = await touchedBy(ports, call, run);
    const all: Facts[] = [];
    for (const access of accesses)
      all.push({ effect, access, policy: await ports.evaluatePolicy(subjectOfCall(run, call, access, effect)) });
    const ruled = (decision: string): Facts | undefined =>
      all.find((facts) => ruleOn(run, call, facts).decision === decision);
    return { valid: true, ...present(ruled("deny") ?? ruled("ask") ?? all[0], "what the call touches") };
  } catch (error) {
    return { valid: false, reason: ports.redactor.text(messageOf(error)) };
  }
}
