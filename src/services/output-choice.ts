import { ReeveError } from "../domain/errors.ts";
import type { Output } from "../domain/output.ts";
import type { Source } from "../domain/ports/workspace.ts";

function fits(output: Output, kind: Source["kind"]): boolean {
  return output === "patch" || kind === "git" || output === (kind === "folder" ? "local_sync" : "pull_request");
}

/** A setting holds for every source, so one that it does not fit gets its usual output. */
export function ifItFits(setting: Output | undefined, { kind }: Source): Output | undefined {
  return setting && fits(setting, kind) ? setting : undefined;
}

export function resolveOutput(asked: Output | undefined, { kind }: Source): Output {
  const output = asked ?? (kind === "remote" ? "patch" : "local_sync");
  if (fits(output, kind)) return output;
  const source =
    kind === "remote"
      ? "a remote source, which gives a patch or a pull request"
      : "a folder that is not a git repository";
  throw new ReeveError("invalid", `The output "${output}" does not fit ${source}.`);
}
