import type { Model } from "../domain/ports/model.ts";
import type { Tool } from "../domain/ports/tool.ts";
import type { QueuePublisher, WorkerLimits } from "../domain/queue.ts";
import type { Client } from "./catalogue.ts";
import type { Services } from "./context.ts";

export interface ReeveOptions {
  /** Where Reeve keeps its data. The default is REEVE_HOME, then the platform's data folder. */
  home?: string;
  /** The folder to work on. The default is the current one. */
  workspace?: string;
  /** The program's own tools, from `defineTool`. */
  tools?: readonly Tool[];
  /** `provider/id`, or a model of your own, in place of the settings' model. */
  model?: string | Model;
  /** Read in place of `process.env`. */
  env?: Readonly<Record<string, string | undefined>>;
  /** Whether to take up queued and interrupted runs without being asked. The default is true. */
  takeUpRuns?: boolean;
  /** How many queued runs to drive at once: 8 in all, by default, shared fairly among the projects that have some waiting. */
  worker?: Partial<WorkerLimits>;
  /** In place of REEVE_DISPATCH. */
  dispatch?: "inline" | "queue";
  /** Takes each queued job, in the transaction that makes its run. The default is Reeve's own queue. */
  publisher?: QueuePublisher | null;
  /** Called with errors in background work. The default emits a process warning. */
  onError?(error: unknown): void;
}

export type Reeve = Client & {
  /** Stops driving runs. Those with work left go on in the next instance that opens the same home. */
  close(): Promise<void>;
};

export type OpenReeve = (options?: ReeveOptions) => Promise<Reeve>;

/** Reeve with no caller yet, for a surface that serves many. `clientFor({ ...services, ...caller })` gives each their own. */
export interface Instance {
  services: Services;
  close(): Promise<void>;
}

export type OpenInstance = (options?: ReeveOptions) => Promise<Instance>;
