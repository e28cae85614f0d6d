import { ReeveError } from "./errors.ts";

/** `name`, or `name(target, key=a|b)`. */
export interface RuleSyntax {
  name: string;
  /** Unset, the name is of a tool or an action, whichever has exactly that name. */
  only?: "tools" | "actions";
  /** The path, command or host; for other tools, the authority values. */
  target?: string;
  conditions: { key: string; patterns: string[] }[];
}

/** A rule copied from another agent tool would otherwise be accepted and protect nothing. */
const FOREIGN_NAMES = new Map([
  ["Bash", "run_command"],
  ["Shell", "run_command"],
  ["Read", "read_file"],
  ["Write", "write_file"],
  ["Edit", "write_file"],
  ["WebFetch", "fetch_url"],
]);

/** Patterns are for tools. One on these is more likely meant for Reeve's own actions, and would not protect them. */
const OWN_GROUPS =
  /^(?:account|agents|attachments|behaviors|inbox|invites|items|members|orgs|plans|policy|projects|runs?|schedules|setup|system|tokens|tools|triggers|webhooks)\..*\*/;

const FILE_TOOLS = /^(?:(?:read|write|edit|delete)_file|(?:list|search)_files)$/;
/** Extended globs, POSIX classes and number ranges. */
const OTHER_GLOBS = /[@+!]\(|\([^)]{0,200}\||\[\[:|\{\w+\.\.\w+\}/;
const ANY_KEY = "[A-Za-z_][\\w.-]*";
/** In a command, `NAME=value` is a variable unless it is one of these. */
const COMMAND_KEY = "(?:command|hosts|writable|stdin)";

function refuse(text: string, why: string): never {
  throw new ReeveError("invalid", `"${text}" ${why}`);
}

export function ruleOnTool(tool: string, inside: string): string {
  const name = OWN_GROUPS.test(tool) ? `tool:${tool}` : tool;
  return inside === "*" ? name : `${name}(${inside})`;
}

/** An MCP server may have the name of a group of actions, as `memory` and `github` do. */
function namedBy(text: string, written: string): Pick<RuleSyntax, "name" | "only"> {
  const [, kind, name = written] = /^(reeve|tool):(.+)$/.exec(written) ?? [];
  if (kind) return { name, only: kind === "reeve" ? "actions" : "tools" };
  if (OWN_GROUPS.test(name))
    refuse(
      text,
      `could mean two things. Write reeve:${name} for Reeve's own actions, or tool:${name} for a server's tools`,
    );
  return name.includes("*") ? { name, only: "tools" } : { name };
}

export function parseRule(text: string): RuleSyntax {
  const [, written, inside] = /^([\p{L}\p{N}_*./:@-]+)\s*(?:\((.*)\))?$/su.exec(text) ?? [];
  if (!written)
    refuse(text, "is not a rule. Write tool, tool(pattern) or tool(name=pattern), in quotes if it has a comma");
  const { name, only } = namedBy(text, written);
  const ours = name.startsWith("mcp__") ? `${name.slice(5).replace(/__|$/, ".")}`.replace(/\.$/, ".*") : undefined;
  const hint = ours ?? FOREIGN_NAMES.get(name);
  if (hint) refuse(text, `names no tool of Reeve's. Write ${hint}`);
  if (inside === undefined) return { name, only, conditions: [] };
  if (!inside.trim()) refuse(text, `has nothing in its parentheses. For every call, write ${written}`);

  const key = name === "run_command" ? COMMAND_KEY : ANY_KEY;
  const rule: RuleSyntax = { name, only, conditions: [] };
  for (const piece of inside.split(new RegExp(`,(?=\\s*${key}\\s*=)`))) {
    const [, named, value = piece.trim()] = new RegExp(`^(${key})\\s*=\\s*(.*)$`, "s").exec(piece.trim()) ?? [];
    if (!value) refuse(text, "has an empty pattern. For any value, write *");
    if (!named || named === targetKeyOf(name)) rule.target = value;
    else rule.conditions.push({ key: named, patterns: value.split("|").map((one) => unquoted(one.trim())) });
  }
  if (rule.target && name !== "run_command") rule.target = unquoted(rule.target);
  if (rule.target && FILE_TOOLS.test(name) && /^[~!]|(?:^|\/)\.\.(?:\/|$)/.test(rule.target))
    refuse(text, 'must give a path inside the workspace, with no "~", ".." or "!"');
  if (rule.target && FILE_TOOLS.test(name) && OTHER_GLOBS.test(rule.target))
    refuse(text, "uses a kind of glob that would match nothing here. Write *, **, ?, [a-z] or {a,b}");
  return rule;
}

/** The argument that a built-in tool resolves, which is matched as resolved however the rule names it. */
function targetKeyOf(name: string): string | undefined {
  if (FILE_TOOLS.test(name)) return "path";
  if (name === "fetch_url") return "url";
  return name === "run_command" ? "command" : undefined;
}

function unquoted(text: string): string {
  return text.replace(/^(["'])(.*)\1$/s, "$2");
}

export type AttachmentSyntax = { overBytes: number } | { field: "name" | "mediaType"; pattern: string };

export function parseAttachmentRule(text: string): AttachmentSyntax {
  if (!/^[<>]/.test(text)) return { field: text.includes("/") ? "mediaType" : "name", pattern: text.toLowerCase() };
  const [, amount, unit = ""] = /^>\s*(\d+(?:\.\d+)?)\s*([KMG]?)B?$/i.exec(text) ?? [];
  if (!amount) refuse(text, "is not a size. Write it as >10MB");
  return { overBytes: Number(amount) * 1024 ** ["", "K", "M", "G"].indexOf(unit.toUpperCase()) };
}
