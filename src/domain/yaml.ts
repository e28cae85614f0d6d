import type Yaml from "yaml";
import type { Path } from "./parse.ts";
import { excessOf, MAX_NESTING, type Size } from "./sizes.ts";

// The library takes over 30 bytes for a quoted character and 100 for a token, and compares each alias with all others.
export const MAX_YAML_CHARS = 4 * 1024 * 1024;
/** Of keys, values and marks, and also of lines. */
const MAX_YAML_TOKENS = 500_000;
const MAX_ALIASES = 20_000;

/** `tooLarge` follows "it". */
export type YamlProblem = { line: number; message: string; code?: string } | { tooLarge: string };

export interface YamlDocument {
  value: unknown;
  /** The line of a value, or of the nearest one around it that is written out. */
  lineOf(path: Path): number | undefined;
}

class Refused extends Error {
  readonly problem: YamlProblem;

  constructor(problem: YamlProblem) {
    super("The YAML was refused");
    this.problem = problem;
  }
}

function refuseIf(tooLarge: string | false | undefined): void {
  if (tooLarge) throw new Refused({ tooLarge });
}

function* tokensOf(yaml: typeof Yaml, text: string, lines: Yaml.LineCounter): Generator<Yaml.CST.Token> {
  const advice = "the limit for YAML. Larger ones can be written as JSON";
  refuseIf(text.length > MAX_YAML_CHARS && `is over ${MAX_YAML_CHARS / 1024 ** 2} MB, ${advice}`);
  const parser = new yaml.Parser(lines.addNewLine);
  lines.addNewLine(0);
  let [tokens, aliases] = [0, 0];
  for (const lexeme of new yaml.Lexer().lex(text)) {
    // The lexer announces each plain scalar with a mark of its own.
    if (lexeme !== yaml.CST.SCALAR && lexeme.trim() !== "") tokens++;
    if (Math.max(tokens, lines.lineStarts.length) > MAX_YAML_TOKENS)
      refuseIf(`has more than ${MAX_YAML_TOKENS} lines, or as many keys, values and marks, ${advice}`);
    if (/^[*&]\S+$/.test(lexeme) && ++aliases > MAX_ALIASES)
      refuseIf(`has more than ${MAX_ALIASES} anchors and aliases`);
    yield* parser.next(lexeme);
    // The stack also holds the document and a scalar.
    if (parser.stack.length > MAX_NESTING + 2) refuseIf(excessOf({ depth: parser.stack.length }));
  }
  yield* parser.end();
}

/** Sizes the document as it would be with every alias written out, and finds a repeated key without comparing all pairs. */
function checkNodes(yaml: typeof Yaml, root: unknown, lineAt: (offset: number) => number): void {
  const anchors = new Map<string, Size | undefined>();
  const refuse = ({ range }: Yaml.Node, message: string): never => {
    throw new Refused({ line: lineAt(range?.[0] ?? 0), message });
  };
  function sizeOf(node: unknown): Size {
    const size = { depth: 0, values: 1, chars: 0 };
    if (yaml.isAlias(node))
      return (
        anchors.get(node.source) ??
        refuse(node, `*${node.source} names no anchor that ends before it. Put quotes around text that starts with *`)
      );
    if (!yaml.isNode(node)) return size;
    if (node.anchor) anchors.set(node.anchor, undefined);
    if (yaml.isScalar(node)) size.chars = String(node.value).length;
    const keys = new Set<string>();
    for (const item of yaml.isCollection(node) ? node.items : []) {
      if (yaml.isPair(item) && yaml.isScalar(item.key) && typeof item.key.value !== "symbol") {
        const key = String(item.key.value);
        if (keys.has(key)) refuse(item.key, "Map keys must be unique");
        keys.add(key);
      }
      const named = yaml.isPair(item) ? sizeOf(item.key) : undefined;
      const inner = sizeOf(yaml.isPair(item) ? item.value : item);
      size.depth = Math.max(size.depth, inner.depth + 1);
      size.values += inner.values + (named ? named.values - 1 : 0);
      size.chars += inner.chars + (named?.chars ?? 0);
    }
    const excess = excessOf(size);
    refuseIf(excess && (anchors.size > 0 ? `${excess}, with its aliases written out` : excess));
    if (node.anchor) anchors.set(node.anchor, size);
    return size;
  }
  sizeOf(root);
}

/** One YAML document, within the limits. The caller brings the library, which loads on first use. */
export function readYaml(yaml: typeof Yaml, written: string): YamlDocument | YamlProblem {
  const text = written.replace(/\r\n?/g, "\n");
  const lines = new yaml.LineCounter();
  const lineAt = (offset: number): number => lines.linePos(offset).line;
  try {
    const composer = new yaml.Composer({ merge: true, uniqueKeys: false, logLevel: "error" });
    const [document = new yaml.Document(), next] = composer.compose(tokensOf(yaml, text, lines), true, text.length);
    const [error] = [...document.errors, ...document.warnings];
    if (error) return { line: lineAt(error.pos[0]), message: error.message, code: error.code };
    if (next && !(yaml.isScalar(next.contents) && next.contents.value === null))
      return { line: lineAt(next.range[0]), message: "a second document starts here, and a file holds one" };
    checkNodes(yaml, document.contents, lineAt);
    const lineOf = (path: Path): number | undefined => {
      const node = document.getIn(path, true);
      if (yaml.isNode(node) && node.range) return lineAt(node.range[0]);
      return path.length > 0 ? lineOf(path.slice(0, -1)) : undefined;
    };
    return { value: document.toJS({ maxAliasCount: -1 }), lineOf };
  } catch (error) {
    if (error instanceof Refused) return error.problem;
    // A merge key whose value is no map is only found while the value is built.
    if (error instanceof Error && error.message.startsWith("Merge sources"))
      return { line: lineAt(Math.max(text.indexOf("<<"), 0)), message: error.message };
    throw error;
  }
}
