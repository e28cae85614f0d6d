import { ReeveError } from "../../domain/errors.ts";
import type { FileChange, FileVersion } from "../../domain/ports/workspace.ts";
import type { RunState } from "../../domain/run-state.ts";
import { hideLoginsOf } from "../agents/outside.ts";
import { blobsIn } from "../blobs.ts";
import type { Services } from "../context.ts";

const MARKER = /\[redacted ([^\]]+)\]/g;

/** A push cannot be taken back, and the diff that was reviewed showed only a marker where a secret's value is. */
export async function requireNoSecrets(services: Services, run: RunState, files: readonly FileChange[]): Promise<void> {
  const { redactor, store } = services;
  const blobs = blobsIn(store);
  const linesOf = async (path: string, version: FileVersion | null): Promise<string[]> =>
    version ? [path, ...new TextDecoder().decode(await blobs.get(version.blob)).split("\n")] : [];
  await hideLoginsOf(services, run);
  for (const { path, before, after } of files) {
    const earlier = new Set(await linesOf(path, before));
    const added = (await linesOf(path, after)).filter((line) => !earlier.has(line)).join("\n");
    // A model that read a marker may have written it out, which gives nothing away.
    const [found] = redactor.text(added.replace(MARKER, "")).matchAll(MARKER);
    if (found)
      throw new ReeveError("denied", `${redactor.text(path)} would put the value of a secret, ${found[1]}, on GitHub.`);
  }
}
