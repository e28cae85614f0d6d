import { z } from "zod";
import {
  BACKLOG_FORMATS,
  type BacklogExport,
  formatFor,
  MAX_BACKLOG_BYTES,
  type SavedBacklog,
  saveBacklog,
} from "../../domain/backlog.ts";
import { ReeveError } from "../../domain/errors.ts";
import { action } from "./action.ts";
import { name } from "./inputs.ts";
import { itemFilters } from "./items.ts";

const { project, status, board, labels } = itemFilters;
const pairs = z.array(name).max(200).optional();

export const backlogActions = {
  import: action({
    summary: "Import work items from CSV or JSON, such as a Jira, Linear or spreadsheet export",
    input: {
      file: name.optional().describe("The file to import"),
      text: z
        .string()
        .max(MAX_BACKLOG_BYTES, "must be at most 32 MB")
        .optional()
        .describe("Its content, in place of a file"),
      project,
      from: z
        .string()
        .regex(/^\w[\w.-]{0,49}$/, "must be up to 50 letters, digits, dots and dashes")
        .toLowerCase()
        .optional()
        .describe("A name for the source, to keep its ids apart from another file's"),
      encoding: name.optional().describe("The file's, if it is not UTF-8: utf-16le, windows-1252 and so on"),
      columns: pairs.describe("What a column holds, as in Aufgabe=title or Notes=none"),
      values: pairs.describe("What a status or priority means, as in Staging=in_review"),
      skipInvalid: z.boolean().optional().describe("Import the sound rows, and list the others"),
      overwrite: z.boolean().optional().describe("Let the file replace edits made in Reeve"),
      dryRun: z.boolean().optional().describe("Say what would happen, and change nothing"),
    },
    scope: "work",
    local: ["file"],
    positional: ["file"],
    async handle(context, { file, text: given, encoding, ...options }) {
      if (file !== undefined && given !== undefined)
        throw new ReeveError("invalid", "Give a text or a file, not both.");
      const text = file === undefined ? given : await context.files.readPlain(file, encoding);
      if (text === undefined) throw new ReeveError("invalid", "Give a file to import, or its text.");
      const { importFile } = await import("../items/files/read.ts");
      return importFile(context, { ...options, name: file ?? "The text", text });
    },
  }),

  export: action({
    summary: "Export a project's work items, with their dependencies and comments, as CSV or JSON",
    input: {
      file: name.optional().describe("A new file to write"),
      format: z.enum(BACKLOG_FORMATS).optional().describe("Unset, by the file's name, and json with no file"),
      delimiter: z.enum([",", ";"]).optional().describe("Between the cells of CSV"),
      project,
      status,
      board,
      labels,
    },
    scope: "read",
    local: ["file"],
    positional: ["file"],
    async handle(context, { file, format, ...request }): Promise<BacklogExport | SavedBacklog> {
      const { exportItems } = await import("../items/files/write.ts");
      const exported = await exportItems(context, { ...request, format: formatFor(format, file) });
      return file === undefined ? exported : saveBacklog(context.files, file, exported);
    },
  }),
};
