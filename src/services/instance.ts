import type { Model } from "../domain/ports/model.ts";
import type { Tool } from "../domain/ports/tool.ts";
import type { Client } from "./catalogue.ts";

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
  /** Whether to take up interrupted runs without being asked. The default is true. */
  takeUpRuns?: boolean;
  /** Called with errors in background work. The default emits a process warning. */
  onError?(error: unknown): void;
}

export type Reeve = Client & {
  /** Stops driving runs. Those with work left go on in the next instance that opens the same home. */
  close(): Promise<void>;
};

export type OpenReeve = (options?: ReeveOptions) => Promise<Reeve>;
