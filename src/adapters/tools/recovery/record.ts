import { basename, join, posix } from "node:path";
import { messageOf } from "../../../domain/errors.ts";
import type { Json } from "../../../domain/json.ts";
import type { Settlement, ToolContext } from "../../../domain/ports/tool.ts";
import type { Workspace } from "../../../domain/ports/workspace.ts";
import { explained, readContent, removeFile, replaceFile } from "../disk.ts";
import { hostPath } from "../paths.ts";
import { append, type EditBegan, type Ended, hashOf, readEntry, temporaryName } from "./log.ts";
import { checkpoint, inTurn, withTraffic } from "./traffic.ts";

/** Works out a file's new bytes, or null to delete it, from what it holds now. */
type Change = (before: Buffer | undefined, host: string) => Promise<{ bytes: Buffer | null; output: string }>;

/** The host path at which to change a file. Only a delete may name a link, and then means the link. */
export async function editPath(workspace: Workspace, edit: Pick<EditBegan, "kind" | "path">): Promise<string> {
  const host = await hostPath(workspace, edit.kind === "delete" ? posix.dirname(edit.path) : edit.path, "write");
  return edit.kind === "delete" ? join(host, basename(edit.path)) : host;
}

/** Changes one file, between two log entries from which `settle` can tell whether it did. */
export async function recordedEdit(
  context: ToolContext,
  { kind, path }: Pick<EditBegan, "kind" | "path">,
  change: Change,
): Promise<string> {
  const { callId, signal } = context;
  const workspace = await context.workspace();
  const end = (settlement: Settlement): Promise<void> =>
    append(workspace, [{ kind: "ended", callIds: [callId], settlement }]);

  const edit = async (writers: ReadonlySet<string>): Promise<string> => {
    signal.throwIfAborted();
    const host = await editPath(workspace, { kind, path });
    const before = await (kind === "delete" ? readEntry : readContent)(host, path);
    const { bytes, output } = await change(before?.bytes, host);
    const attributes = before?.attributes;
    const began: EditBegan = { kind, callId, path, before: hashOf(before?.bytes), after: hashOf(bytes), output };
    // If one of those commands is rolled back, this is what keeps the edit.
    if (writers.size > 0 && kind === "edit") began.snapshot = await workspace.snapshot();
    if (writers.size > 0 && bytes) began.result = { bytes: bytes.toString("base64"), attributes };

    await append(workspace, [began]);
    try {
      await (bytes ? replaceFile(host, { bytes, attributes }, temporaryName(callId)) : removeFile(host));
    } catch (error) {
      await end({ outcome: "not_happened" });
      throw error;
    }
    await end({ outcome: "happened", ok: true, output });
    return output;
  };
  return explained(`${kind} ${path}`, () =>
    withTraffic(workspace, (traffic) => inTurn(traffic, path, () => edit(traffic.writers))),
  );
}

/** Runs a command between two log entries. One that is aborted gets no second entry, just as in a crash. */
export async function recordedCommand(context: ToolContext, run: () => Promise<Json>): Promise<Json> {
  const { callId, permit, signal } = context;
  const writes = permit.writable || !permit.sandboxed;
  if (!writes && permit.hosts.length === 0) return run();

  const workspace = await context.workspace();
  const writesInCopy = writes && (workspace.mode === "isolated" || workspace.mode === "baseline");
  const contained = writesInCopy && permit.sandboxed && permit.hosts.length === 0;
  signal.throwIfAborted();

  return withTraffic(workspace, async (traffic) => {
    const end = async (ok: boolean, output: Json): Promise<void> => {
      const entry: Ended = { kind: "ended", callIds: [callId], settlement: { outcome: "happened", ok, output } };
      if (traffic.writers.delete(callId) && traffic.writers.size > 0) {
        await checkpoint(traffic, workspace, (snapshot) => ({ ...entry, snapshot }));
      } else {
        // In turn, so that a command which starts now is logged after this one's end.
        await inTurn(traffic, `\0${callId}`, () => append(workspace, [entry]));
      }
    };

    if (writesInCopy) {
      // Before the snapshot, so that a command which ends meanwhile knows that it was not alone.
      traffic.writers.add(callId);
      await checkpoint(traffic, workspace, (snapshot) => ({ kind: "command", callId, contained, snapshot }));
    } else {
      await append(workspace, [{ kind: "command", callId, contained }]);
    }

    const output = await run().catch(async (error: unknown) => {
      if (!signal.aborted) await end(false, messageOf(error));
      throw error;
    });
    await end(true, output);
    return output;
  });
}
