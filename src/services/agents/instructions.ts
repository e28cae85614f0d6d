import type { Services } from "../context.ts";

/** AGENTS.md, or else CLAUDE.md, of each folder from the repository's top down to this one. */
export async function projectInstructions(
  { files, redactor }: Services,
  folder: string,
): Promise<{ file: string; text: string }[]> {
  const found = await files.readDownTo(folder, ["AGENTS.md", "CLAUDE.md"]);
  return found
    .map(({ file, text }) => ({ file, text: redactor.text(text.replaceAll("\r\n", "\n").trim()) }))
    .filter(({ text }) => text !== "");
}
