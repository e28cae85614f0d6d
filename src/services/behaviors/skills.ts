import { resolve } from "node:path";
import type { Behavior } from "../../domain/behaviors.ts";
import { ReeveError } from "../../domain/errors.ts";
import { fingerprint } from "../../domain/json.ts";
import { mergeLabels } from "../../domain/trust.ts";
import { isSkillFile, readSkill, type Skill, slugOf, writeSkill } from "../../knowledge/behaviors/skill-file.ts";
import type { Context } from "../context.ts";
import { addTo, approve, holds, isPending, type Owner } from "./lifecycle.ts";
import type { ProjectRef } from "./lookup.ts";
import { addBehavior, addVersion, type Change, contentOf, versionOf } from "./records.ts";
import { type Bundle, readBundle } from "./skill-bundle.ts";

export interface ImportedBehavior extends Pick<Behavior, "id" | "name" | "version" | "status"> {
  file: string;
  outcome: "created" | "updated" | "unchanged";
  leftOut: Bundle["leftOut"];
}

export interface SkillImport {
  imported: ImportedBehavior[];
  problems: { file: string; message: string }[];
}

type SkillFile = Skill & Pick<Bundle, "leftOut"> & { file: string; origin: NonNullable<Behavior["origin"]> };

export async function importSkills(
  context: Context,
  path: string,
  options: { project: ProjectRef | null; approve?: boolean },
): Promise<SkillImport> {
  const { skills, problems } = await readSkills(context, path);
  const imported = await addTo(context, options.project, async (person, owner) => {
    const entries: ImportedBehavior[] = [];
    for (const skill of skills) {
      const { file, content, leftOut } = skill;
      const label = mergeLabels(person.label, { trust: person.label.trust, sources: [`file:${file}`] });
      const change = { ...person, label };
      const { behavior, outcome } = await importSkill(context, change, owner, skill);
      const approves =
        options.approve && (await awaitsDecision(change, behavior)) && (await holds(change, behavior, content));
      const { id, name, version, status } = approves ? await approve(change, behavior) : behavior;
      entries.push({ id, name, version, status, file, outcome, leftOut });
    }
    return entries;
  });
  return { imported, problems };
}

/** Approving a whole folder does not overturn the rejection of one of its skills. */
async function awaitsDecision({ tx }: Change, behavior: Behavior): Promise<boolean> {
  return isPending(behavior) && !(await versionOf(tx.behaviors, behavior.id, behavior.version)).decision;
}

async function readSkills(
  context: Context,
  path: string,
): Promise<{ skills: SkillFile[] } & Pick<SkillImport, "problems">> {
  const found = await context.files.findTexts(path, isSkillFile);
  if (found.length === 0) throw new ReeveError("invalid", `${path} holds no SKILL.md file.`);
  const skills: SkillFile[] = [];
  const problems: SkillImport["problems"] = [];
  for (const entry of found) {
    const { file } = entry;
    if ("problem" in entry) {
      problems.push({ file, message: entry.problem });
      continue;
    }
    try {
      const absolute = resolve(context.workingFolder, file);
      const skill = await readSkill(absolute, entry.text);
      const { files, leftOut } = await readBundle(context, file, skill.content.instruction);
      const content = contentOf(context, { ...skill.content, files });
      skills.push({ ...skill, content, leftOut, file, origin: { file: absolute, hash: fingerprint(content) } });
    } catch (error) {
      if (!(error instanceof ReeveError)) throw error;
      problems.push({ file, message: error.message });
    }
  }
  // Of two with one name, the one nearer the top keeps it: the deeper is usually a translation or a variant.
  const depth = ({ file }: SkillFile): number => file.split(/[\\/]/).length;
  return { skills: skills.sort((a, b) => depth(a) - depth(b)), problems };
}

async function importSkill(
  { newId }: Context,
  change: Change,
  owner: Owner,
  skill: SkillFile,
): Promise<{ behavior: Behavior; outcome: ImportedBehavior["outcome"] }> {
  const { content, origin } = skill;
  const { name, existing } = await placeFor(change, owner, skill);
  if (!existing) {
    const identity = { id: newId("behavior"), ...owner, name, origin };
    return { behavior: await addBehavior(change, identity, content, "in_review"), outcome: "created" };
  }
  // A file that has not changed does not undo what people have done to its behavior since.
  if (existing.origin?.hash === origin.hash || (await wasVersionOf(change, existing, skill)))
    return { behavior: existing, outcome: "unchanged" };
  return { behavior: await addVersion(change, { ...existing, origin }, content, "in_review"), outcome: "updated" };
}

/** An export may be of any version, and is no news. Any other file that goes back to earlier words is a change. */
async function wasVersionOf(change: Change, behavior: Behavior, { id, content, origin }: SkillFile): Promise<boolean> {
  if (id !== behavior.id || behavior.origin?.file === origin.file) return holds(change, behavior, content);
  const versions = await change.tx.behaviors.versions(behavior.id);
  return versions.some((version) => fingerprint(version.content) === origin.hash);
}

/** Its own name; failing that, with the name of the folder above, and then a number. */
async function placeFor(
  change: Change,
  owner: Owner,
  skill: SkillFile,
): Promise<{ name: string; existing?: Behavior }> {
  const { file, hash } = skill.origin;
  const qualified = `${skill.name.slice(0, 120)}-${slugOf(file.split(/[\\/]/).at(-3) ?? "")}`;
  for (let attempt = 0; ; attempt++) {
    const name = [skill.name, qualified][attempt] ?? `${qualified}-${attempt}`;
    const existing = await change.tx.behaviors.named(owner.orgId, owner.projectId, name);
    if (!existing) return { name };
    const isItsOwn = existing.id === skill.id || existing.origin?.file === file || existing.origin?.hash === hash;
    if (isItsOwn || (await holds(change, existing, skill.content))) return { name, existing };
  }
}

/** One folder for each, holding its approved version or, if it has none, its latest. */
export async function exportSkills(
  { store, files }: Context,
  folder: string,
  behaviors: readonly Behavior[],
): Promise<{ files: string[] }> {
  const texts = new Map<string, string>();
  for (const { id, name, version, approvedVersion } of behaviors) {
    const { content } = await versionOf(store.read.behaviors, id, approvedVersion ?? version);
    const own = texts.has(`${slugOf(name)}/SKILL.md`) ? `${slugOf(name)}-${id}` : slugOf(name);
    texts.set(`${own}/SKILL.md`, await writeSkill({ id, name, content }));
    for (const [path, text] of Object.entries(content.files ?? {})) texts.set(`${own}/${path}`, text);
  }
  return { files: await files.writeTexts(folder, Object.fromEntries(texts)) };
}
