import type { ItemStatus, Priority } from "./items.ts";
import type { DocumentFiles } from "./ports/files.ts";

export const BACKLOG_FORMATS = ["csv", "json"] as const;
export type BacklogFormat = (typeof BACKLOG_FORMATS)[number];

export const MAX_BACKLOG_BYTES = 32 * 1024 * 1024;

/** A row of an export. Times are ISO 8601. */
export interface ExportedItem {
  id: string;
  title: string;
  description: string;
  status: ItemStatus;
  priority: Priority;
  labels: string[];
  assignee: string | null;
  board: string;
  dependsOn: string[];
  comments: { author: string; at: string; text: string }[];
  url: string | null;
  created: string;
  updated: string;
  externalId: string;
  /** Its place in its column, lowest first. */
  reeveOrder: number;
  reeveStamp: string;
}

export type BacklogExport =
  { format: "json"; count: number; items: ExportedItem[] } | { format: "csv"; count: number; text: string };

/** An export that went to a file. */
export interface SavedBacklog {
  format: BacklogFormat;
  count: number;
  file: string;
}

export function formatFor(format: BacklogFormat | undefined, file: string | undefined): BacklogFormat {
  return format ?? (file === undefined || /\.json$/i.test(file) ? "json" : "csv");
}

/** Without the byte-order mark, Excel takes CSV for the system's code page. */
export function fileTextOf(exported: BacklogExport): string {
  return exported.format === "csv" ? `\ufeff${exported.text}` : `${JSON.stringify(exported.items, null, 2)}\n`;
}

export async function saveBacklog(
  files: Pick<DocumentFiles, "create">,
  file: string,
  exported: BacklogExport,
): Promise<SavedBacklog> {
  const { format, count } = exported;
  return { format, count, file: await files.create(file, new TextEncoder().encode(fileTextOf(exported))) };
}
