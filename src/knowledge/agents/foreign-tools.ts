import { allowsTool, type ImportOrigin } from "../../domain/agents.ts";

const READING = ["read_file", "list_files", "search_files"];
const EDITING = ["write_file", "edit_file", "delete_file"];

/** Our tools, and the names that Claude Code and Copilot have for them, in lower case. */
const COUNTERPARTS: [ours: string[], theirs: string][] = [
  [["read_file"], "read readfile view notebookread read/readfile search/readfile"],
  [["list_files"], "glob ls filesearch listdirectory search/filesearch search/listdirectory"],
  [["search_files"], "grep textsearch usages search/textsearch search/usages"],
  [READING, "search codebase search/codebase"],
  [["write_file"], "write createfile edit/createfile"],
  [["edit_file"], "edit multiedit"],
  [["edit_file", "write_file"], "editfiles edit/editfiles"],
  [
    ["run_command"],
    "bash shell powershell execute terminal terminalcommand runcommands runinterminal " +
      "execute/runinterminal runcommands/runinterminal",
  ],
  [["fetch_url"], "webfetch fetch web web/fetch"],
  [["delegate"], "task agent custom-agent runsubagent agent/runsubagent"],
  [["ask_user"], "askuserquestion askquestions vscode/askquestions"],
];
const OURS = new Map(COUNTERPARTS.flatMap(([ours, theirs]) => theirs.split(" ").map((name) => [name, ours] as const)));

/** Copilot writes its own tools as set/tool, just as it writes an MCP server's. */
const COPILOT_SETS = /^(read|edit|search|execute|web|agent|vscode|runcommands|runtasks|new|browser)\//i;

export interface ToolLimits {
  allowed?: readonly string[];
  denied: readonly string[];
  /** In a Copilot file, `edit` also creates files. */
  isCopilot: boolean;
}

export interface MappedTools {
  tools?: string[];
  deniedTools?: string[];
  dropped: ImportOrigin["dropped"];
}

export function canEditFiles(agent: Pick<MappedTools, "tools" | "deniedTools">): boolean {
  return EDITING.some((tool) => allowsTool(agent, tool));
}

function counterpartsOf(name: string, isCopilot: boolean, ownTools: ReadonlySet<string>): string[] {
  const known = OURS.get(isCopilot && name.toLowerCase() === "edit" ? "editfiles" : name.toLowerCase());
  if (known) return known;
  if (ownTools.has(name) || /^[\w-]+\.([\w-]+|\*)$/.test(name)) return [name];
  if (COPILOT_SETS.test(name)) return [];
  const [, server, tool = "*"] =
    /^mcp__([\w-]+?)(?:__([\w-]+|\*))?$/.exec(name) ?? /^([\w-]+)\/([\w-]+|\*)$/.exec(name) ?? [];
  return server ? [`${server}.${tool}`] : [];
}

/** What cannot be said exactly is said more strictly: a narrow permission is dropped, and a narrow ban covers the whole tool. */
export function mapTools({ allowed, denied, isCopilot }: ToolLimits, ownTools: ReadonlySet<string>): MappedTools {
  const dropped: MappedTools["dropped"] = [];
  const parse = (entry: string): { ours: string[]; isNarrowed: boolean } => {
    const name = entry.replace(/\s*\(.*/s, "");
    return {
      ours: counterpartsOf(name, isCopilot, ownTools),
      isNarrowed: name !== entry && !/^\w+\(\*\)$/.test(entry),
    };
  };

  const banned = denied.flatMap((what) => {
    const { ours, isNarrowed } = parse(what);
    if (ours.length === 0 && what !== "*") dropped.push({ what: `the ban on ${what}`, why: "Reeve has no such tool" });
    if (ours.length > 0 && isNarrowed)
      dropped.push({ what: ours.join(", "), why: `the ban on ${what} can only be kept by banning the whole tool` });
    // Either of the others could do what a banned editing tool does.
    if (ours.some((tool) => EDITING.includes(tool))) return EDITING;
    return ours.includes("read_file") ? [...ours, "search_files"] : ours;
  });
  const deniedTools = banned.length > 0 ? [...new Set(banned)] : undefined;
  if (denied.includes("*")) return { tools: [], dropped };
  if (!allowed || allowed.includes("*")) return { deniedTools, dropped };

  const tools = allowed.flatMap((what) => {
    const { ours, isNarrowed } = parse(what);
    if (ours.length > 0 && !isNarrowed) return ours;
    const why = ours.length > 0 ? `${ours.join(", ")} would allow more than that` : "Reeve has no such tool";
    dropped.push({ what, why });
    return [];
  });
  return { tools: [...new Set(tools)].filter((tool) => allowsTool({ deniedTools }, tool)), deniedTools, dropped };
}
