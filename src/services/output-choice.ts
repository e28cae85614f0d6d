import { ReeveError } from "../domain/errors.ts";
import type { Output } from "../domain/output.ts";
import type { Source } from "../domain/ports/workspace.ts";

export function resolveOutput(asked: Output | undefined, { kind }: Source): Output {
  const output = asked ?? (kind === "remote" ? "patch" : "local_sync");
  if (output === "patch" || kind === "git" || output === (kind === "folder" ? "local_sync" : "pull_request"))
    return output;
  const source =
    kind === "remote"
      ? "a remote source, which gives a patch or a pull request"
      : "a folder that is not a git repository";
  throw new ReeveError("invalid", `The output "${output}" does not fit ${source}.`);
}
