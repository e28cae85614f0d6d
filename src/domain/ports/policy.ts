import type { JsonObject } from "../json.ts";
import type { WrittenRule } from "../policy.ts";

export interface PolicyFile {
  layer: "user" | "project";
  format: "lists" | "cedar";
  /** As rules name it: from the workspace for a project's file, else absolute. */
  place: string;
  /** Those of its last good version, if it has a `problem`. Unset if there was none. */
  rules?: WrittenRule[];
  /** When the version that gave `rules` was written. */
  changedAt: number;
  problem?: string;
}

export interface PolicyFiles {
  files: PolicyFile[];
  /** When the user last trusted the folder. */
  trustedAt?: number;
}

export interface CedarPolicy {
  /** Names this content: the same id is never given to another policy. */
  id: string;
  policy: JsonObject;
}

export type CedarRequest = Record<"principal" | "action" | "resource", { type: string; id: string }> & {
  context: JsonObject;
};

export interface PolicyPort {
  /** The user's and the folder's files as they are now. It is the same object until one of them changes. */
  files(folder?: string): Promise<PolicyFiles>;
  /** Reads lists, alone or in a whole config file, or Cedar. Throws an `invalid` ReeveError with the line. */
  parse(name: string, text: string): Promise<WrittenRule[]>;
  /** The text of a file that a person names. */
  read(path: string): Promise<string>;
  /** Which policies' conditions hold, whatever their effect, and which could not be evaluated. */
  evaluate(
    policies: readonly CedarPolicy[],
    request: CedarRequest,
  ): Promise<{ satisfied: string[]; errors: { id: string; message: string }[] }>;
}
