import { isJsonObject } from "../domain/json.ts";
import type { CallState, ThreadState } from "../domain/run-state.ts";
import type { RecordedCall } from "./behaviors/adherence.ts";

function recorded({ tool, outcome, intent, access, args }: CallState): RecordedCall {
  const named = isJsonObject(args) && typeof args.path === "string" ? args.path : undefined;
  return {
    tool,
    ok: outcome?.ok ?? false,
    refused: intent === undefined,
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
