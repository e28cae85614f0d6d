import { textOf } from "./conversation.ts";
import { type Model, ModelError, type ModelReply, type ModelRequest, type ReplyPart } from "./ports/model.ts";

/** A reply: plain text, or calls with any text before them. A string `input` is sent as it is, valid JSON or not. */
export type ScriptedTurn =
  | string
  | ({ text?: string; calls?: readonly { tool: string; input?: unknown }[] } & Partial<Omit<ModelReply, "parts">>);

/** Replies in order, or a function of the request. Only the function can go on rightly in a new process. */
export type Script =
  | readonly (ScriptedTurn | Error)[]
  | ((request: ModelRequest, signal: AbortSignal) => ScriptedTurn | Promise<ScriptedTurn>);

export interface ScriptedModel extends Model {
  /** What it was asked, oldest first. */
  readonly requests: ModelRequest[];
}

/** A model that says what it is told to, for tests. It uses no tokens and costs nothing, unless a turn says so. */
export function scriptedModel(script: Script, name = "scripted/model"): ScriptedModel {
  const requests: ModelRequest[] = [];
  return {
    name,
    requests,
    async respond(request, { signal, onText }) {
      const index = requests.push(request) - 1;
      const turn = typeof script === "function" ? await script(request, signal) : script[index];
      if (turn === undefined) throw new ModelError("rejected", `The script has no reply number ${index + 1}.`);
      if (turn instanceof Error) throw turn;

      const { text = "", calls = [], ...rest } = typeof turn === "string" ? { text: turn } : turn;
      const parts: ReplyPart[] = calls.map(({ tool, input = {} }, position) => ({
        type: "call",
        id: `call_${request.messages.length}_${position}`,
        name: tool,
        input: typeof input === "string" ? input : JSON.stringify(input),
      }));
      if (text !== "") parts.unshift({ type: "text", text });
      onText(textOf(parts));
      return { parts, finish: "complete", usage: { input: 0, cachedInput: 0, output: 0 }, usd: 0, ...rest };
    },
  };
}
