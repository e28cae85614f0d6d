import { ReeveError } from "../domain/errors.ts";
import type { Output } from "../domain/output.ts";
import type { Source } from "../domain/ports/workspace.ts";

export function resolveOutput(asked: Output | undefined, { kind }: Source): Output {
  const output = asked ?? (kind === "remote" ? "patch" : "local_sync");
  if (output === "patch" || kind === "git" || (kind === "folder" && output === "local_sync")) return output;
  const source = kind === "remote" ? "a remote source, which gives a patch" : "a folder that is not a git repository";
  throw new ReeveError("invalid", `The output "${output}" does not fit ${source}.`);
}
