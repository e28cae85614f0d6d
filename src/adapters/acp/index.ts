import type { OutsideAgents } from "../../domain/ports/outside-agents.ts";
import type { Sandbox } from "../../domain/ports/sandbox.ts";
import type { Installation } from "../../domain/settings.ts";

export function createOutsideAgents(_installation: Installation, _sandbox: Sandbox): OutsideAgents {
  return { close: async () => {} };
}
