import {
  AGENT_LIMITS,
  type AgentContent,
  type ImportOrigin,
  RESERVED_AGENT_NAMES,
  ROLE_NAMES,
} from "../../domain/agents.ts";
import { ReeveError } from "../../domain/errors.ts";
import { asText, isJsonObject, type Json } from "../../domain/json.ts";
import { oneLine } from "../../domain/text.ts";
import { readFrontmatter } from "../frontmatter.ts";
import { canEditFiles, mapTools, type ToolLimits } from "./foreign-tools.ts";
import { isWork, roleFor, type Work, wordsOf } from "./task.ts";

export interface AgentFile {
  name: string;
  content: AgentContent;
  origin: ImportOrigin;
}

interface Field {
  key: string;
  value: Json;
  refuse(message: string): ReeveError;
}

const COPILOT_FILE = /\.(agent|chatmode)\.md$|(^|[\\/])\.github[\\/]/i;
const READ_KEYS = "name description tools allowedtools disallowedtools maxturns role capabilities readonly color";
/** The last word of a name such as python-reviewer says what kind of work it does. */
const WORK_OF_TITLE: [Work, RegExp][] = [
  ["review", /^(review|reviewer|auditor|critic)$/],
  ["documentation", /^(documenter|docs|documentation)$/],
  ["research", /^(researcher|analyst|analyzer|explorer)$/],
  ["design", /^(architect|planner)$/],
  ["diagnosis", /^(debugger|troubleshooter|detective)$/],
];
/** A name such as django-expert says what it is about. One such as report-generator would claim every mention of a report. */
const SPECIALIST = /^(expert|specialist|pro|engineer|developer|admin)$/;
const EMPTY_TITLE = /^(agent|assistant|senior|software|code|project|test|my|the)$/;

const plainKey = (key: string): string => key.toLowerCase().replace(/[-_]/g, "");

/** Takes a YAML list, or names set apart by commas or spaces. `Bash(git add:*, git commit:*)` stays one name. */
function namesIn(field: Field, value = field.value): string[] {
  if (value === null) return [];
  if (Array.isArray(value)) return value.flatMap((each) => (isJsonObject(each) ? asText(each) : namesIn(field, each)));
  if (typeof value !== "string") throw field.refuse("must be a list of tool names");
  const names = value.replace(/(^|\s)#\s.*/g, "").match(/[^\s,;[\]"'“”‘’`(]+(\s*\((?:[^()]|\([^()]*\))*\)?)?/g) ?? [];
  return names.filter((name) => name !== "-");
}

function toolLimits(fields: readonly Field[]): Omit<ToolLimits, "isCopilot"> {
  const withKey = (...keys: string[]): Field[] => fields.filter(({ key }) => keys.includes(plainKey(key)));
  const denied = withKey("disallowedtools").flatMap((field) => namesIn(field));
  const [allow, second] = withKey("tools", "allowedtools");
  if (second) throw second.refuse(`says again what "${allow?.key}" says; keep one`);
  if (!allow) return { denied };
  if (!isJsonObject(allow.value)) return { allowed: namesIn(allow), denied };
  const switches = Object.entries(allow.value);
  const on = switches.filter(([, value]) => value === true).map(([name]) => name);
  const off = switches.filter(([, value]) => value !== true).map(([name]) => name);
  return { allowed: on.length > 0 || off.length === 0 ? on : undefined, denied: [...denied, ...off] };
}

function turnsOf(field: Field | undefined): number | undefined {
  if (!field || field.value === null) return undefined;
  const turns = Number(asText(field.value));
  if (!Number.isInteger(turns) || turns < 1) throw field.refuse("must be a whole number above 0");
  return turns;
}

function capabilitiesOf(name: string, declared: Json | undefined): string[] {
  if (typeof declared === "string" || Array.isArray(declared)) {
    const listed = typeof declared === "string" ? declared.split(",") : declared.map(asText);
    return listed
      .map((each) => oneLine(each, 100).toLowerCase())
      .filter(Boolean)
      .slice(0, AGENT_LIMITS.capabilities);
  }
  const words = wordsOf(name).filter((word) => !EMPTY_TITLE.test(word));
  const [kind] = WORK_OF_TITLE.find(([, title]) => title.test(words.at(-1) ?? "")) ?? [];
  const namesSubject = kind !== undefined || SPECIALIST.test(words.at(-1) ?? "");
  const subject = namesSubject ? words.slice(0, -1).filter((word) => !isWork(word)) : [];
  return kind ? [kind, ...subject] : subject;
}

function droppedField({ key, value }: Field): ImportOrigin["dropped"] {
  const what = oneLine(`${key}: ${asText(value)}`, 60);
  if (READ_KEYS.split(" ").includes(plainKey(key)) || value === null) return [];
  if (plainKey(key) === "permissionmode") return value === "plan" ? [] : [{ what, why: "the approved plan decides" }];
  if (plainKey(key) === "model") return value === "inherit" ? [] : [{ what, why: "it uses the run's model" }];
  return [{ what, why: "Reeve has no such setting" }];
}

/** Reads a Claude Code or Copilot agent file. `ownTools` are the names that need no mapping. */
export async function readAgentFile(file: string, text: string, ownTools: ReadonlySet<string>): Promise<AgentFile> {
  const { fields: given, body, lineOf } = await readFrontmatter(text);
  const fields = Object.entries(given).map(
    ([key, value]): Field => ({
      key,
      value,
      refuse: (message) => new ReeveError("invalid", `line ${lineOf(key) ?? 1}: "${key}" ${message}.`),
    }),
  );
  const field = (wanted: string): Field | undefined => fields.find(({ key }) => plainKey(key) === wanted);
  const textOf = (key: string): string => asText(field(key)?.value ?? "").trim();
  const isCopilot = COPILOT_FILE.test(file);
  if (text.trim() === "") throw new ReeveError("invalid", "it is empty.");
  if (fields.length === 0 && !isCopilot)
    throw new ReeveError("invalid", "line 1: an agent file starts with ---, then its name and description.");

  const stem = file.replace(/^.*[\\/]|(\.agent|\.chatmode)?\.md$/gi, "");
  const words = (textOf("name") || stem).toLowerCase().match(/[\p{L}\p{M}\p{N}_]+/gu) ?? [];
  const slug = words.join("-");
  if (slug === "" || slug.length > AGENT_LIMITS.nameChars) {
    const message = `must have 1 to ${AGENT_LIMITS.nameChars} letters and digits`;
    throw field("name")?.refuse(message) ?? new ReeveError("invalid", `line 1: its name ${message}.`);
  }
  const name = RESERVED_AGENT_NAMES.includes(slug) ? `${slug}-agent` : slug;
  const prompt = body || textOf("description");
  if (prompt === "") throw new ReeveError("invalid", "line 1: it has neither a prompt nor a description.");
  if (prompt.length > AGENT_LIMITS.promptChars)
    throw new ReeveError("invalid", `its prompt is over the limit of ${AGENT_LIMITS.promptChars} characters.`);

  const { tools, deniedTools, dropped } = mapTools({ ...toolLimits(fields), isCopilot }, ownTools);
  const renamed = name === slug ? [] : [{ what: `name: ${slug}`, why: "Reeve has its own agent of that name" }];
  const capabilities = capabilitiesOf(name, field("capabilities")?.value);
  // The example dialogues in a description are written for another tool's router.
  const description = textOf("description")
    .replaceAll("\\n", " ")
    .split(/(Examples?:\s*)?<example>/)[0];
  const saysReadOnly = textOf("permissionmode") === "plan" || /^(true|yes)$/i.test(textOf("readonly"));
  const content: AgentContent = {
    role: ROLE_NAMES.find((role) => role === textOf("role").toLowerCase()) ?? roleFor(capabilities),
    description: oneLine(
      description || prompt.replace(/^#+ /gm, ""),
      description ? AGENT_LIMITS.descriptionChars : 200,
    ),
    capabilities,
    prompt,
    tools,
    deniedTools,
    readOnly: saysReadOnly || !canEditFiles({ tools, deniedTools }),
    limits: { turns: turnsOf(field("maxturns")) },
  };
  return { name, content, origin: { file, dropped: [...renamed, ...dropped, ...fields.flatMap(droppedField)] } };
}
