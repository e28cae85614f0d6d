import type { Reeve, ReeveOptions } from "./services/instance.ts";
import { asLocal, openInstance } from "./wiring.ts";

/** Opens Reeve on a home and a workspace. What the options leave out comes from the settings. */
export async function createReeve(options?: ReeveOptions): Promise<Reeve> {
  return asLocal(await openInstance(options), "library");
}

export { z } from "zod";
export type { Budget, Usage } from "./domain/budget.ts";
export { defineTool, type HostToolContext, type ToolDefinition } from "./domain/define-tool.ts";
export { type ErrorCode, ReeveError } from "./domain/errors.ts";
export type { RunEvent } from "./domain/events.ts";
export type { RunStatus } from "./domain/execution-control.ts";
export type { InboxEntry } from "./domain/inbox.ts";
export type { BoardView, ItemDetail, ItemView } from "./domain/items.ts";
export type { Grant, PlanInput } from "./domain/plan.ts";
export { type Model, ModelError, type ModelReply, type ModelRequest } from "./domain/ports/model.ts";
export type { Tool } from "./domain/ports/tool.ts";
export type { DiffView, PlanSummary, PlanView, RunSummary, RunView } from "./domain/views.ts";
export type { Reeve, ReeveOptions };
