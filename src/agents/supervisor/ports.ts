import type { AgentDefinition, Role } from "../../domain/agents.ts";
import type { HandoffResult } from "../../domain/assignment.ts";
import type { SuppliedBehavior } from "../../domain/behaviors.ts";
import type { JsonObject } from "../../domain/json.ts";
import type { RunState, TaskState } from "../../domain/run-state.ts";
import type { Toolbox } from "../../domain/toolbox.ts";
import type { Label } from "../../domain/trust.ts";

export interface Background {
  kind: "instructions" | "item" | "conversation" | "memory";
  name: string;
  text: string;
  label?: Label;
}

interface Retrieved {
  given: SuppliedBehavior[];
  heldOut: SuppliedBehavior[];
}

interface RouteRequest {
  goal: string;
  named?: string;
  needsWrite: boolean;
  behaviors: readonly SuppliedBehavior[];
}

/** The Supervisor reads the team's knowledge, and writes only to the backlog and to the record of what it gave out. */
export interface SupervisorPorts {
  toolsOf(run: RunState): Toolbox;
  agents(run: RunState): Promise<AgentDefinition[]>;
  route(
    run: RunState,
    request: RouteRequest,
  ): Promise<{ agent: AgentDefinition; role: Role; escalated: boolean; reasons: string[] }>;
  background(run: RunState, goal: string): Promise<{ parts: Background[]; tags: string[] }>;
  behaviors(run: RunState, goal: string, tags: string[]): Promise<Retrieved>;
  recordUses(run: RunState, used: Retrieved): Promise<void>;
  findTools(scope: { orgId: string; projectId: string }, text: string, limit: number): Promise<string[]>;
  /** The model's own name, or undefined if it cannot be used here. */
  usableModel(name: string): string | undefined;
  /** Safe to call again for the same run and task. */
  handOff(run: RunState, task: TaskState, result: JsonObject): Promise<HandoffResult>;
  noteOnItem(run: RunState): Promise<void>;
}
