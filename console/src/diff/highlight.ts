import { common, createLowlight } from "lowlight";
import type { Piece } from "./words.ts";

const lowlight = createLowlight(common);
const MAX_CHARS = 100_000;
const MAX_LINE_CHARS = 2000;

type Nodes = ReturnType<typeof lowlight.highlight>["children"];

/** Each line's pieces, for a file whose language is known by its name. */
export function highlight(path: string, lines: readonly string[]): Piece[][] | undefined {
  const language = path.split(/[./]/).at(-1) ?? "";
  const code = lines.join("\n");
  const isHuge = code.length > MAX_CHARS || lines.some((line) => line.length > MAX_LINE_CHARS);
  if (isHuge || !lowlight.registered(language)) return undefined;

  const result: Piece[][] = [[]];
  const walk = (nodes: Nodes, syntax?: string): void => {
    for (const node of nodes) {
      if (node.type === "element") walk(node.children, [node.properties.className].flat().join(" "));
      if (node.type !== "text") continue;
      for (const [index, text] of node.value.split("\n").entries()) {
        if (index > 0) result.push([]);
        if (text) result.at(-1)?.push({ text, syntax });
      }
    }
  };
  walk(lowlight.highlight(language, code).children);
  return result;
}
