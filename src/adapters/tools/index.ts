import type { Sandbox } from "../../domain/ports/sandbox.ts";
import type { Tool } from "../../domain/ports/tool.ts";
import { deleteFile, editFile, writeFile } from "./change-files.ts";
import { fetchUrl } from "./fetch-url.ts";
import { listFiles, searchFiles } from "./find-files.ts";
import { parseJson } from "./parse-json.ts";
import { readFile } from "./read-file.ts";
import { runCommand } from "./run-command.ts";

/** The tools that work on files, commands and the web. Heavy libraries load on first use. */
export function builtinTools({ sandbox }: { sandbox: Sandbox }): Tool[] {
  return [readFile, listFiles, searchFiles, writeFile, editFile, deleteFile, runCommand(sandbox), fetchUrl, parseJson];
}
