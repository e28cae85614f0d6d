import { z } from "zod";
import { type BehaviorContent, behaviorFields, behaviorName } from "../../domain/behaviors.ts";
import { ReeveError } from "../../domain/errors.ts";
import { asText, type Json } from "../../domain/json.ts";
import { InvalidInput, problemsOf, section } from "../../domain/parse.ts";
import { oneLine } from "../../domain/text.ts";
import { readFrontmatter } from "../frontmatter.ts";

export interface Skill {
  name: string;
  content: BehaviorContent;
  /** The behavior that it was exported from. */
  id?: string;
}

const MAX_DERIVED_DESCRIPTION_CHARS = 500;
/** The search for the end of a comment starts again at each one that is left open. */
const MAX_SEARCHED_CHARS = 20_000;

/** Other tools' keys are theirs, so ours live under one key of their own. */
const skillSchema = z.object({
  name: behaviorName,
  description: behaviorFields.description,
  instruction: behaviorFields.instruction,
  triggers: behaviorFields.examples,
  "allowed-tools": z.union([z.string().max(10_000), z.array(z.string().max(1000)).max(1000)]).optional(),
  reeve: section({
    id: z.string().optional(),
    conditions: behaviorFields.conditions,
    rules: behaviorFields.rules,
  }).nullish(),
});

export function isSkillFile(path: string): boolean {
  return /(^|\/)skill\.md$/i.test(path);
}

/** A name that is safe as a folder's. */
export function slugOf(name: string): string {
  const words = name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? ["behavior"];
  return [...words.join("-")].slice(0, 60).join("");
}

function firstParagraph(body: string): string {
  const prose = body
    .slice(0, MAX_SEARCHED_CHARS)
    .replace(/```[\s\S]*?```|<!--[\s\S]*?-->|^#+ .*$|^.+\n[=-]{3,}$/gm, "")
    .trim();
  return oneLine((prose || body).split(/\n\s*\n/, 1).join(""), MAX_DERIVED_DESCRIPTION_CHARS);
}

function phrasesOf(triggers: Json | undefined): unknown {
  const phrases = typeof triggers === "string" ? triggers.split(/[,\n]/) : (triggers ?? []);
  if (!Array.isArray(phrases)) return phrases;
  // YAML reads the phrase 404 as a number, and "error: timeout" as a mapping.
  const asPhrase = (phrase: Json): string =>
    typeof phrase === "object"
      ? Object.entries(phrase ?? {})
          .map(([key, value]) => `${key}: ${asText(value ?? "")}`)
          .join(" ")
      : String(phrase).trim();
  return phrases.map(asPhrase).filter(Boolean);
}

function toolsOf(tools: Json | undefined): unknown {
  if (Array.isArray(tools)) return phrasesOf(tools);
  return tools === undefined || tools === null ? undefined : asText(tools);
}

/** `path` is absolute: the folder names a skill that does not name itself. */
export async function readSkill(path: string, text: string): Promise<Skill> {
  const { fields, body, lineOf } = await readFrontmatter(text);
  if (!body && !fields.description) throw new ReeveError("invalid", "line 1: it has no description and no text.");
  const [file = "", folder] = path.split(/[\\/]/).reverse();
  const parsed = skillSchema.safeParse({
    name: fields.name || (isSkillFile(file) ? folder : file.replace(/\.[^.]+$/, "")),
    description: fields.description || firstParagraph(body),
    instruction: body || fields.description,
    triggers: phrasesOf(fields.triggers),
    "allowed-tools": toolsOf(fields["allowed-tools"]),
    reeve: fields.reeve,
  });
  if (!parsed.success)
    throw new InvalidInput("The skill", problemsOf(parsed.error), ([key]) => lineOf(String(key)) ?? 1);
  const { name, description, instruction, triggers = [], "allowed-tools": allowedTools, reeve } = parsed.data;
  // Its author wants it used only when a person asks for it, which here is by a label.
  const onRequest = fields["disable-model-invocation"] === true ? { tags: [name] } : {};
  const conditions = reeve?.conditions ?? onRequest;
  const content = { description, instruction, examples: triggers, conditions, rules: reeve?.rules ?? [], allowedTools };
  return { name, content, id: reeve?.id };
}

export async function writeSkill({ name, content, id }: Skill): Promise<string> {
  const { default: yaml } = await import("yaml");
  const { description, instruction, examples, conditions, rules, allowedTools } = content;
  const unlessEmpty = (value: object): object | undefined => (Object.keys(value).length > 0 ? value : undefined);
  const reeve = { id, conditions: unlessEmpty(conditions), rules: unlessEmpty(rules) };
  const fields = { name, description, triggers: unlessEmpty(examples), "allowed-tools": allowedTools, reeve };
  const header = yaml.stringify(fields, {
    lineWidth: 0,
    // Each value stays on one line, which the simpler readers of other tools need.
    defaultStringType: "QUOTE_DOUBLE",
    doubleQuotedAsJSON: true,
    defaultKeyType: "PLAIN",
  });
  return `---\n${header}---\n\n${instruction}\n`;
}
