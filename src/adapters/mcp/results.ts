import type { CallToolResult, ContentBlock, Tool } from "@modelcontextprotocol/client";
import { asText, type Json, type JsonObject } from "../../domain/json.ts";
import type { Definition } from "../../domain/mcp.ts";

/** The code of the error that Reeve puts in place of an answer that never came. */
export const STREAM_LOST = -31_000;

export function definitionOf({ name, title, description, inputSchema, outputSchema, annotations }: Tool): Definition {
  const { readOnlyHint, destructiveHint, idempotentHint, openWorldHint } = annotations ?? {};
  const hints = { readOnlyHint, destructiveHint, idempotentHint, openWorldHint };
  // Through JSON, so that it equals what the store gives back.
  return JSON.parse(
    JSON.stringify({ name, description: description ?? title ?? "", inputSchema, outputSchema, hints }),
  );
}

function described(kind: string, mimeType: string | undefined, base64: string): string {
  return `[${kind}: ${mimeType ?? "unknown type"}, ${Buffer.byteLength(base64, "base64")} bytes, not shown]`;
}

function textOf(part: ContentBlock): string {
  if (part.type === "text") return part.text;
  if (part.type === "resource_link") return `[link: ${part.name}, ${part.uri}]`;
  if (part.type !== "resource") return described(part.type, part.mimeType, part.data);
  const { resource } = part;
  return "text" in resource ? resource.text : described(resource.uri, resource.mimeType, resource.blob);
}

/** Structured content where there is some, else the text. Throws a result that the server marks as an error. */
export function outputOf({ content = [], structuredContent, isError }: CallToolResult): Json {
  const text = content.map(textOf).join("\n");
  const structured = structuredContent as JsonObject | undefined;
  if (isError) throw new Error(text || asText(structured ?? "The tool reported an error, and gave no reason."));
  if (structured === undefined) return text;

  // Servers repeat binary parts in their structured content.
  const binary = new Map<unknown, string>();
  for (const part of content) {
    if ("data" in part) binary.set(part.data, textOf(part));
    else if (part.type === "resource" && "blob" in part.resource) binary.set(part.resource.blob, textOf(part));
  }
  binary.delete("");
  return JSON.parse(JSON.stringify(structured, (_, value) => binary.get(value) ?? value));
}
