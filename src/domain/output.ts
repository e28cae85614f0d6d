import type { FileChange } from "./ports/workspace.ts";

export const OUTPUTS = ["local_sync", "branch", "patch"] as const;
export type Output = (typeof OUTPUTS)[number];

export type Delivered =
  | { output: "local_sync"; edits: FileChange[] }
  | { output: "branch"; branch: string; commit: string }
  | { output: "patch"; file: string; sha256: string };

/** The way of a run's changes to the user. */
export type OutputEvent =
  | { type: "output:begin"; action: "apply" | "undo"; by: string; content: FileChange[] }
  | { type: "output:apply"; by: string; content: Delivered }
  | { type: "output:undo"; by: string };
