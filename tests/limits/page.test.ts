import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";

const read = (path: string) => readFileSync(join(import.meta.dirname, "../..", path), "utf8");

/** For each row of the page, the constants behind its numbers, in order: a file under src/, then names in it. */
const SOURCES: Record<string, string> = {
  "Nesting of JSON or YAML": "domain/sizes MAX_NESTING",
  "Nesting of a task's `params`": "domain/parse MAX_DEPTH",
  "A plan, config file or request": "domain/sizes MAX_INPUT_CHARS MAX_VALUES",
  "One list or object in them": "domain/sizes MAX_MEMBERS",
  "A file written in YAML": "domain/yaml MAX_YAML_CHARS MAX_YAML_TOKENS MAX_YAML_TOKENS",
  "Anchors and aliases in it": "domain/yaml MAX_ALIASES",
  "A task's text, a comment on a diff": "services/actions/inputs MAX_TEXT_CHARS",
  "A policy": "services/policy-store MAX_POLICY_CHARS",
  "A rule in a list": "domain/policy MAX_RULE_CHARS",
  "MCP servers": "adapters/settings/servers MAX_SERVERS",
  "A plan's tasks, and one map's items": "domain/plan MAX_TASKS",
  "A run's tasks, with the items of all its maps": "agents/executor/graph MAX_TASKS_A_RUN",
  "What a task's references fill in": "agents/executor/graph MAX_FILLED_CHARS",
  Delegation: "domain/assignment MAX_DELEGATION_DEPTH",
  "A chain of handoffs": "domain/items MAX_HANDOFF_DEPTH",
  "A model's reply": "agents/executor/reply-limits MAX_REPLY_CHARS, adapters/models/http MAX_REPLY_BYTES",
  "Calls in one reply": "agents/executor/reply-limits MAX_CALLS_A_REPLY",
  "The wait for another process's write, on SQLite": "adapters/store/sqlite-lock MAX_LOCK_WAIT_MS",
  "A call's output": "agents/executor/act MAX_OUTPUT_CHARS, domain/sizes MAX_DATA_VALUES",
  "What a model sees of one output": "engine/evolve/threads MAX_RESULT_CHARS",
  "What a command prints": "adapters/sandbox/output KEPT_BYTES_AT_EACH_END",
  "A path": "adapters/workspace/resolve MAX_PATH_CHARS",
  "An answer in the terminal": "surfaces/cli/render/run MAX_ANSWER_CHARS",
  "A file that a tool edits": "adapters/tools/disk MAX_FILE_BYTES",
  "A fetched page": "adapters/tools/fetch-url MAX_BYTES",
  "An MCP server's answer": "adapters/mcp/stdio MAX_MESSAGE_BYTES",
  "An MCP server's tools": "adapters/mcp/connection MAX_TOOLS",
  "A file that a run changes": "adapters/workspace/limits MAX_CHANGED_FILE_BYTES",
  "A run's changed files together": "adapters/workspace/limits MAX_CHANGES_BYTES",
  "A folder that is no git repository": "adapters/workspace/limits MAX_FOLDER_ENTRIES MAX_FOLDER_BYTES",
  "A skill or agent file": "adapters/files/find MAX_FILE_BYTES",
  "Its frontmatter": "knowledge/frontmatter MAX_FRONTMATTER_CHARS",
  "A folder of them": "adapters/files/find MAX_ENTRIES MAX_TOTAL_BYTES",
  "`AGENTS.md`": "adapters/files/index MAX_INSTRUCTION_BYTES",
  "An attachment": "domain/chat MAX_ATTACHMENT_BYTES",
  "A chat message": "domain/chat MAX_MESSAGE_CHARS, services/actions/chat MAX_ATTACHMENTS",
  "A backlog to import": "domain/backlog MAX_BACKLOG_BYTES, services/items/import-rows MAX_IMPORT_ROWS",
  "Its comments, and its links": "services/items/import-rows MAX_PARTS",
  "As CSV": "services/items/files/read-csv MAX_RECORDS MAX_COLUMNS MAX_ROW_BYTES",
  "As JSON": "domain/sizes MAX_DATA_VALUES",
  "A backlog's export": "services/items/import-rows MAX_IMPORT_ROWS, services/items/files/write MAX_EXPORT_CHARS",
  "A receipt": "services/receipt-verify MAX_DOCUMENT_CHARS",
  "A line of an audit export": "adapters/signing/lines MAX_LINE_CHARS",
  "A row of a backup": "adapters/backup/archive MAX_LINE_BYTES",
  "A REST or MCP body": "surfaces/http/limits MAX_BODY_BYTES",
  "A trigger's delivery": "surfaces/http/limits MAX_HOOK_BYTES",
  "One person's requests": "surfaces/http/limits REQUESTS_PER_SECOND BURST_SECONDS",
  "Failed sign-ins from one address": "surfaces/http/limits FAILED_SIGN_INS_PER_MINUTE",
  "One person's open event streams": "surfaces/http/limits MAX_STREAMS_PER_PERSON",
  "A project's schedules and triggers": "services/automations/manage MAX_AUTOMATIONS_A_PROJECT",
  "An org's webhooks": "services/webhooks/manage MAX_WEBHOOKS",
};

const UNITS: Record<string, number> = { KB: 1024, MB: 1024 ** 2, s: 1000 };

function constantsOf(source: string): unknown[] {
  const [file, ...names] = source.split(" ");
  return names.map((name) => {
    const [, value = `"${file} has no ${name}"`] =
      new RegExp(`const ${name} = (.*);`).exec(read(`src/${file}.ts`)) ?? [];
    return runInNewContext(value, { MIB: UNITS.MB });
  });
}

test("each number in docs/limits.md is the one in the source", () => {
  const stated = [...read("docs/limits.md").matchAll(/^\| (?!Of \|)(.+?) \| (.+?) \|/gm)].map(([, row, most = ""]) => [
    row,
    [...most.matchAll(/(\d[\d,]*)(?: (KB|MB|s)\b)?/g)].map(
      ([, digits = "", unit = ""]) => Number(digits.replaceAll(",", "")) * (UNITS[unit] ?? 1),
    ),
  ]);
  const actual = Object.entries(SOURCES).map(([row, sources]) => [row, sources.split(", ").flatMap(constantsOf)]);
  expect(Object.fromEntries(stated)).toEqual(Object.fromEntries(actual));
});
