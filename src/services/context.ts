import type { UserFiles } from "../domain/ports/files.ts";
import type { Models } from "../domain/ports/model.ts";
import type { Sandbox } from "../domain/ports/sandbox.ts";
import type { Store } from "../domain/ports/store.ts";
import type { Clock, NewId } from "../domain/ports/system.ts";
import type { Tool } from "../domain/ports/tool.ts";
import type { Delivery, Workspaces } from "../domain/ports/workspace.ts";
import type { Principal, Surface } from "../domain/request.ts";
import type { SettingsPort } from "../domain/settings.ts";
import type { Toolbox } from "../domain/toolbox.ts";
import type { EventBus } from "../engine/bus.ts";
import type { Committer } from "../engine/committer.ts";
import type { Engine } from "../engine/engine.ts";
import type { Redactor } from "../policy/redact.ts";

/** The outside world, as `createReeve` wires it. */
export interface Ports {
  store: Store;
  clock: Clock;
  newId: NewId;
  models: Models;
  sandbox: Sandbox;
  workspaces: Workspaces;
  delivery: Delivery;
  settings: SettingsPort;
  files: UserFiles;
  redactor: Redactor;
  builtinTools: readonly Tool[];
  hostTools: readonly Tool[];
  /** The source of a request that names none. */
  workingFolder: string;
  /** The runs, of any installation, whose commands started this process. */
  enclosingRuns(): readonly string[];
  gitVersion(): Promise<string>;
  report(error: unknown): void;
}

export interface Services extends Ports {
  tools: Toolbox;
  committer: Committer;
  bus: EventBus;
  engine: Engine;
}

/** Who calls an action, and through what. */
export interface Caller {
  principal: Principal;
  surface: Surface;
}

export type Context = Services & Caller;
