import { posix } from "node:path";
import type { Diff, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { asText, isJsonObject, type Json } from "../../domain/json.ts";
import { OUTSIDE_TOOL } from "../../domain/outside-agents.ts";
import type { OutsideCall } from "../../domain/ports/outside-agents.ts";
import { excerpt } from "../../domain/text.ts";

const MAX_OUTPUT_CHARS = 30_000;
const PATH_KEYS = ["file_path", "filePath", "filepath", "notebook_path", "path"];

function diffsIn(call: Pick<ToolCallUpdate, "content"> | undefined): (Diff & { type: "diff" })[] {
  return (call?.content ?? []).filter((part) => part.type === "diff");
}

/** An update names only what has changed. */
export function updated(known: ToolCallUpdate | undefined, update: ToolCallUpdate): ToolCallUpdate {
  const given = Object.entries(update).filter(
    ([, value]) => value != null && !(Array.isArray(value) && value.length === 0),
  );
  const call: ToolCallUpdate = { toolCallId: update.toolCallId, ...known, ...Object.fromEntries(given) };
  // A result often takes the place of the diff, which still says what the call was.
  return diffsIn(call).length > 0 ? call : { ...call, content: [...diffsIn(known), ...(call.content ?? [])] };
}

function quoted(word: Json): string {
  const text = asText(word);
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** Says what an agent's call is in the terms of Reeve's own tools, so that one grant and one policy cover both. */
export function translate({ kind, title, rawInput, locations, content }: ToolCallUpdate, cwd: string): OutsideCall {
  const raw = (rawInput ?? {}) as Json;
  const input = isJsonObject(raw) ? raw : {};
  const diffs = diffsIn({ content });
  const located = [...diffs, ...(locations ?? [])].map(({ path }) => path);
  const named =
    located.length > 0 ? located : PATH_KEYS.map((key) => input[key]).filter((path) => typeof path === "string");
  const inWorkspace = (path: string): string =>
    path === cwd ? "." : path.startsWith(`${cwd}/`) ? posix.normalize(`./${path.slice(cwd.length)}`) : path;
  const [path, ...also] = new Set(named.map(inWorkspace));
  const files = path === undefined ? undefined : { path, ...(also.length > 0 && { also }) };
  const rest = { input: JSON.stringify(raw) };

  if (kind === "execute") {
    const { command } = input;
    // Gemini CLI gives the line only as the title.
    const line = Array.isArray(command)
      ? command.map(quoted).join(" ")
      : (command ?? (rawInput === undefined && title));
    if (typeof line === "string") return { tool: "run_command", args: { command: line } };
  }
  if (kind === "fetch" && typeof input.url === "string") return { tool: "fetch_url", args: { url: input.url } };
  if (kind === "search") return { tool: "search_files", args: { path: ".", ...files, ...rest } };
  if (kind === "read" && files) return { tool: "read_file", args: { ...files, ...rest } };
  if (kind === "delete" && files) return { tool: "delete_file", args: files };
  if ((kind === "edit" || kind === "move") && files) {
    const [diff, ...more] = diffs;
    if (!diff) return { tool: "edit_file", args: { ...files, ...rest } };
    if (more.length > 0) {
      const changes = diffs.map(({ path, oldText, newText }) => ({ path: inWorkspace(path), oldText, newText }));
      return { tool: "edit_file", args: { ...files, input: JSON.stringify(changes) } };
    }
    return diff.oldText
      ? { tool: "edit_file", args: { ...files, old_text: diff.oldText, new_text: diff.newText } }
      : { tool: "write_file", args: { ...files, content: diff.newText } };
  }
  return { tool: OUTSIDE_TOOL, args: { title: title ?? kind ?? "", ...rest } };
}

export function outputOf({ content, rawOutput }: ToolCallUpdate): string {
  const texts = (content ?? []).flatMap((part) =>
    part.type === "content" && part.content.type === "text" ? [part.content.text] : [],
  );
  return excerpt(texts.join("\n") || asText((rawOutput ?? "") as Json), MAX_OUTPUT_CHARS);
}
