import { isJsonObject } from "../../domain/json.ts";
import { type Input, schemaOf } from "./input.ts";
import type { Route } from "./routes.ts";

/** Browsers run nothing in these. SVG is not among them. */
const SAFE_IMAGES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

export interface FileResult {
  mediaType: string;
  base64: string;
  name: string;
}

export function fileResponse({ mediaType, base64, name }: FileResult): Response {
  const inline = SAFE_IMAGES.includes(mediaType);
  const encodedName = Buffer.from(name).toString("hex").replace(/../g, "%$&");
  const plainName = name.replace(/[^\w. -]/g, "_");
  return new Response(Buffer.from(base64, "base64"), {
    headers: {
      "Content-Type": inline ? mediaType : "application/octet-stream",
      "Content-Disposition": `${inline ? "inline" : "attachment"}; filename="${plainName}"; filename*=UTF-8''${encodedName}`,
      "Content-Security-Policy": "default-src 'none'; sandbox",
    },
  });
}

/** The address of the page after a full one. */
export function nextPage({ group, verb, action }: Route, input: Input, result: unknown): string | undefined {
  const { limit, after, before } = schemaOf(action).properties;
  const size = input.limit ?? limit?.default;
  if (!Array.isArray(result) || size === undefined || result.length < Number(size)) return undefined;
  // A list that starts with the latest, in the order of time, goes on backwards.
  const backwards = before !== undefined && input.after === undefined;
  const last: unknown = result.at(backwards ? 0 : -1);
  if (!isJsonObject(last) || !after) return undefined;
  const position = after.type === "integer" ? last.seq : (last.cursor ?? last.id ?? last.name);
  if (position === undefined) return undefined;

  const query = new URLSearchParams();
  for (const [name, given] of Object.entries({
    ...input,
    [backwards ? "before" : "after"]: position,
  })) {
    for (const value of [given].flat()) query.append(name, typeof value === "string" ? value : JSON.stringify(value));
  }
  return `/v1/${group}${verb === "list" ? "" : `/${verb}`}?${query}`;
}
