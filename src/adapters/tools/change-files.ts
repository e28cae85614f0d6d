import { basename, join, posix } from "node:path";
import { z } from "zod";
import { ReeveError } from "../../domain/errors.ts";
import type { Tool } from "../../domain/ports/tool.ts";
import type { ResolvedPath, Workspace } from "../../domain/ports/workspace.ts";
import { linkTarget } from "./disk.ts";
import { accessTo, notFound, pathInput, requireJudged } from "./paths.ts";
import { recordedEdit } from "./recovery/record.ts";
import { settle } from "./recovery/settle.ts";
import { replaceText } from "./replace-text.ts";

const FILE_WRITE = {
  effect: "write",
  outputTrust: "system",
  lane: "edit",
  authority: ["path"],
  settle: (_input, context) => settle(context),
} satisfies Partial<Tool>;

const writeInput = z.strictObject({ path: pathInput, content: z.string().describe("The whole text of the file") });

export const writeFile: Tool<z.infer<typeof writeInput>> = {
  ...FILE_WRITE,
  name: "write_file",
  description: "Create a file, or replace all of it. Missing folders are made.",
  input: writeInput,
  inspect: ({ path }, context) => accessTo("write", path, context),

  async run({ path: given, content }, context) {
    const path = requireJudged(await (await context.workspace()).resolve(given), context);
    const bytes = Buffer.from(content);
    return recordedEdit(context, { kind: "write", path }, async (before) => ({
      bytes,
      output: `${before ? "Replaced" : "Created"} ${path} (${bytes.length} bytes).`,
    }));
  },
};

const editInput = z.strictObject({
  path: pathInput,
  old_text: z.string().min(1).describe("Text to replace, copied exactly from the file"),
  new_text: z.string().describe("Text to put in its place"),
  replace_all: z.boolean().optional().describe("Replace every match. Otherwise there must be exactly one"),
});

export const editFile: Tool<z.infer<typeof editInput>> = {
  ...FILE_WRITE,
  name: "edit_file",
  description: "Replace exact text in a file.",
  input: editInput,
  inspect: ({ path }, context) => accessTo("write", path, context),

  async run({ path: given, old_text: oldText, new_text: newText, replace_all: all = false }, context) {
    if (oldText === newText) throw new ReeveError("invalid", "old_text and new_text are the same.");
    const path = requireJudged(await (await context.workspace()).resolve(given), context);
    return recordedEdit(context, { kind: "edit", path }, async (before, host) => {
      if (!before) throw await notFound(path, host);
      const { bytes, count, lines } = replaceText(before, { path, oldText, newText, all });
      return { bytes, output: `Edited ${path}: replaced ${count === 1 ? "1 match" : `${count} matches`} on ${lines}.` };
    });
  },
};

const deleteInput = z.strictObject({ path: pathInput });

export const deleteFile: Tool<z.infer<typeof deleteInput>> = {
  ...FILE_WRITE,
  name: "delete_file",
  description: "Delete one file.",
  input: deleteInput,
  inspect: async ({ path }, context) => ({ kind: "write", target: await entryAt(await context.workspace(), path) }),

  async run({ path: given }, context) {
    const path = requireJudged(await entryAt(await context.workspace(), given), context);
    return recordedEdit(context, { kind: "delete", path }, async (before, host) => {
      if (!before) throw await notFound(path, host);
      return { bytes: null, output: `Deleted ${path}.` };
    });
  },
};

/** Like `resolve`, but a link stands for itself: deleting one must not delete what it points to. */
async function entryAt(workspace: Workspace, given: string): Promise<ResolvedPath> {
  const [followed, folder] = await Promise.all([workspace.resolve(given), workspace.resolve(posix.dirname(given))]);
  const name = basename(given);
  if (folder.zone !== "workspace" || /^\.(git|reeve)$/i.test(name)) return followed;
  const target = await linkTarget(join(await workspace.locate(folder.path, "read"), name));
  return target === undefined ? followed : { path: posix.join(folder.path, name), zone: "workspace" };
}
