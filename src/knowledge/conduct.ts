import { isJsonObject } from "../domain/json.ts";
import type { CallState, ThreadState } from "../domain/run-state.ts";
import type { RecordedCall } from "./behaviors/adherence.ts";

function recorded({ tool, outcome, intent, access, args, outside, unmade }: CallState): RecordedCall {
  const named = isJsonObject(args) && typeof args.path === "string" ? args.path : undefined;
  if (outside === "reported") {
    const command = isJsonObject(args) && typeof args.command === "string" ? args.command : undefined;
    const writes = ["write_file", "edit_file", "delete_file"].includes(tool);
    return { tool, ok: outcome?.ok ?? false, refused: false, path: named, writes, command };
  }
  return {
    tool,
    ok: outcome?.ok ?? false,
    refused: intent === undefined || unmade === true,
    path: access && "target" in access ? access.target.path : named,
    writes: access?.kind === "write" || (access?.kind === "external" && intent?.effect !== "read"),
    command: access?.kind === "command" ? access.line : undefined,
  };
}

/** What an agent has done, in order, with what its subagents did for it. Adherence is judged from this. */
export function conductOf({ history }: ThreadState): RecordedCall[] {
  return history
    .filter(({ outcome }) => outcome)
    .flatMap((call) => [...(call.child ? conductOf(call.child) : []), recorded(call)]);
}
