import type { AgentView, ImportOrigin, Visibility } from "../../domain/agents.ts";
import { ReeveError } from "../../domain/errors.ts";
import { fingerprint } from "../../domain/json.ts";
import type { FoundText } from "../../domain/ports/files.ts";
import type { Transaction } from "../../domain/ports/store.ts";
import type { Source } from "../../domain/ports/workspace.ts";
import { type AgentFile, readAgentFile } from "../../knowledge/agents/agent-file.ts";
import type { Context } from "../context.ts";
import { ensureProject } from "../project.ts";
import { addVersion, contentOf, newRecord, publishVersion, userIn, viewOf } from "./records.ts";
import { nearestFirst } from "./usable.ts";

export interface ImportedAgent extends Omit<AgentView, "prompt">, ImportOrigin {
  outcome: "created" | "updated" | "unchanged";
}

export interface AgentImport {
  imported: ImportedAgent[];
  problems: { file: string; message: string }[];
}

interface ImportOptions {
  projectId: string;
  /** Of a project that may have no record yet. */
  source?: Source;
  visibility: Visibility;
  publish: boolean;
}

const OTHER_MARKDOWN = /(^|\/)(readme|agents|claude|skill|licen[sc]e|changelog|contributing)\.md$/i;

/** Whether Claude Code or Copilot would look for an agent at this path in a repository. */
export function isUsualAgentFile(path: string): boolean {
  const usual = /(^|\/)(\.claude\/agents|\.github\/(agents|chatmodes))\/.*\.md$|\.(agent|chatmode)\.md$/i;
  return usual.test(path.replaceAll("\\", "/")) && !OTHER_MARKDOWN.test(path);
}

async function store(
  context: Context,
  tx: Transaction,
  file: AgentFile,
  options: ImportOptions,
): Promise<ImportedAgent> {
  const { projectId, visibility, publish } = options;
  const user = userIn(context, projectId);
  const fresh = newRecord(context, projectId, file.name, visibility);
  const existing = nearestFirst(await tx.agents.latest(user, file.name), user).find(
    ({ record }) => record.visibility === visibility && record.projectId === fresh.projectId,
  );
  // Compared with the last import, so that an unchanged file does not undo edits made here since.
  const versions = existing ? await tx.agents.versions(existing.record.id) : [];
  const last = versions.findLast(({ origin }) => origin) ?? versions.at(-1);
  const isSame = last && fingerprint(contentOf(last.definition)) === fingerprint(file.content);
  let agent = existing && isSame ? existing : await addVersion(context, tx, existing?.record ?? fresh, file);
  // Nor does it bring back what a person archived, or publish their later draft.
  const isFromFile = !isSame || last.definition.version === agent.definition.version;
  if (publish && isFromFile && agent.record.status !== "archived") agent = await publishVersion(context, tx, agent);
  const { prompt: _, ...view } = viewOf(agent);
  return { ...view, ...file.origin, outcome: isSame ? "unchanged" : existing ? "updated" : "created" };
}

export async function importAgentTexts(
  context: Context,
  found: readonly FoundText[],
  options: ImportOptions,
): Promise<AgentImport> {
  const ownTools = new Set(context.tools.keys());
  const files = new Map<string, AgentFile>();
  const problems: AgentImport["problems"] = [];
  for (const each of found) {
    try {
      if ("problem" in each) throw new ReeveError("invalid", `${each.problem}.`);
      const file = await readAgentFile(each.file, context.redactor.text(each.text), ownTools);
      const earlier = files.get(file.name);
      if (!earlier) files.set(file.name, file);
      else if (fingerprint(earlier.content) !== fingerprint(file.content))
        throw new ReeveError("invalid", `${earlier.origin.file} also has the name "${file.name}". Rename one.`);
    } catch (error) {
      if (!(error instanceof ReeveError)) throw error;
      problems.push({ file: each.file, message: error.message });
    }
  }
  const imported = await context.committer.commit(
    async (tx) => {
      const { projectId: id, source, visibility } = options;
      if (visibility !== "org") await ensureProject(tx, context.principal.orgId, { id, source }, context.clock.now());
      const stored: ImportedAgent[] = [];
      for (const file of files.values()) stored.push(await store(context, tx, file, options));
      return stored;
    },
    { flush: true },
  );
  return { imported, problems };
}

/** A file, or a folder of them. In a repository that keeps agents in the usual places, its other Markdown is left alone. */
export async function importAgents(context: Context, path: string, options: ImportOptions): Promise<AgentImport> {
  const found = await context.files.findTexts(path, (file) => /\.md$/i.test(file) && !OTHER_MARKDOWN.test(file));
  if (found.length === 0) throw new ReeveError("invalid", `${path} holds no agent files, whose names end in .md.`);
  const isRepository = found.some(({ file }) => /(^|[\\/])\.(claude|github)[\\/]/.test(file) && isUsualAgentFile(file));
  return importAgentTexts(context, isRepository ? found.filter(({ file }) => isUsualAgentFile(file)) : found, options);
}
