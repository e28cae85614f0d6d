import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { BIN } from "./cli.ts";

/** Runs the first shell example of a page of the manual, with the built CLI as `reeve`, and gives what it printed. */
export async function runExample(page: string, cwd: string, env: Record<string, string | undefined>) {
  const [, example] =
    /```sh\n(.*?)```/s.exec(readFileSync(join(import.meta.dirname, "../../docs", page), "utf8")) ?? [];
  const script = `reeve() { "${process.execPath}" "${BIN}" "$@"; }\n${example}`;
  return (await promisify(execFile)("sh", ["-ec", script], { cwd, env })).stdout;
}
