import { textOf } from "../../domain/conversation.ts";
import type { ReplyProblem } from "../../domain/events.ts";
import type { ModelReply } from "../../domain/ports/model.ts";

const MAX_EMPTY_TOKENS = 8;

/** Why a reply may be neither run nor taken as the answer, if it may not. */
export function problemWith({ parts, finish, usage }: ModelReply, tools: readonly string[]): ReplyProblem | undefined {
  if (finish !== "complete") return finish === "length" ? "cut_off" : "refusal";
  if (parts.some(({ type }) => type === "call")) return undefined;
  const text = textOf(parts).trim();
  if (text === "") return parts.length === 0 && usage.output > MAX_EMPTY_TOKENS ? "lost" : "empty";
  return tools.length > 0 && imitatesCall(text, tools) ? "imitated_call" : undefined;
}

/** The markers of common chat templates, at the start of a line or right before a call's JSON. */
const MARKER = String.raw`(?:<\|?(?:tool_calls?|tool_response|function_calls?|python_tag)\b\|?>?|<(?:function=|invoke name=)|\[TOOL_CALLS\])`;
const CALL_MARKUP = new RegExp(String.raw`^[ \t]*${MARKER}|(?<!\x60)${MARKER}\s*(?:\[\s*)?\{`, "m");
const NAME = String.raw`"(?:name|tool|tool_name|function|action)"\s*:\s*"([\w.-]+)"`;
const ARGUMENTS = String.raw`"(?:arguments|parameters|params|args|input|action_input)"\s*:`;
/** A call's JSON that stands on its own lines. */
const CALL_JSON = new RegExp(String.raw`^[ \t[]*\{\s*${NAME}\s*,\s*${ARGUMENTS}`, "gm");
/** `read_file("a")`, `[read_file(path="a")]` or `read_file {"path": "a"}`. */
const CALL_CODE = /^\[?(?:functions\.)?([\w.-]+)(?:\(.*\)[\];]?|:?\s*\{\s*".*\})$/s;

function imitatesCall(text: string, tools: readonly string[]): boolean {
  const namesTool = (pattern: RegExp): boolean =>
    [...text.matchAll(pattern)].some(([, name = ""]) => tools.includes(name));
  if (CALL_MARKUP.test(text) || namesTool(CALL_JSON)) return true;
  // An answer may well quote a function of the same name, so the looser forms count only as the whole reply.
  const whole = text.replace(/^```\w*|```$/g, "").trim();
  if (tools.includes(CALL_CODE.exec(whole)?.[1] ?? "")) return true;
  return /^[[{]/.test(whole) && new RegExp(ARGUMENTS).test(whole) && namesTool(new RegExp(NAME, "g"));
}

const LOOP_CHARS = 4000;
const MIN_ROUNDS = 5;
/** A model that loops does so over several tokens. The same piece again and again is a rule or padding. */
const MIN_PIECES_A_ROUND = 4;

/**
 * Takes streamed text, and says whether it has come to one passage over and over. A local server sets no limit on a
 * reply, so a model that falls into that would go on for as long as its window lasts.
 */
export function watchForLoop(): (piece: string) => boolean {
  let [text, pieces] = ["", 0];
  return (piece) => {
    text += piece;
    pieces++;
    if (text.length < LOOP_CHARS) return false;
    const round = text.indexOf(text.slice(0, -Math.floor(text.length / MIN_ROUNDS)), 1);
    const loops = round >= (MIN_PIECES_A_ROUND * text.length) / pieces && text.endsWith(text.slice(0, -round));
    [text, pieces] = ["", 0];
    return loops;
  };
}
