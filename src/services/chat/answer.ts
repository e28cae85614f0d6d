import type { CardLink } from "../../domain/chat.ts";
import type { Settings } from "../../domain/settings.ts";
import { mergeLabels } from "../../domain/trust.ts";
import { NO_MODEL } from "../gateway.ts";
import { projectFor } from "../project.ts";
import { askModel } from "./ask-model.ts";
import { projectOf, type Turn } from "./command.ts";
import { type Fact, factsFor } from "./facts.ts";
import { isShownTo } from "./messages.ts";
import { idIn, type Surroundings } from "./read/words.ts";
import type { Reply } from "./replies.ts";
import { surroundingsOf } from "./surroundings.ts";
import { TRANSCRIPT_MESSAGES, transcriptOf } from "./transcript.ts";

const MAX_FACT_CHARS = 24_000;

/** The most useful fact stays however small the share, or the model would be told that there are none. */
function withinBudget(facts: readonly Fact[], share = 1): Fact[] {
  let chars = 0;
  return facts.filter(({ text }, index) => {
    chars += text.length;
    return index === 0 || chars <= MAX_FACT_CHARS * share;
  });
}

function listing(facts: readonly Fact[]): string {
  const sections = [...new Set(facts.map(({ section }) => section))].map((name) => {
    const lines = facts
      .filter(({ section }) => section === name)
      .map(({ text }) => `- ${text.replaceAll("\n", "\n  ")}`);
    return [`${name}:`, ...new Set(lines)].join("\n");
  });
  return sections.join("\n\n") || "There are no work items, plans or runs to show.";
}

function cardOf(question: string, { items: [item] }: Surroundings, facts: readonly Fact[]): CardLink | undefined {
  for (const kind of ["run", "plan"] as const) {
    const id = idIn(question, kind);
    if (id && facts.some(({ text }) => text.startsWith(id))) return { kind, id };
  }
  return item === undefined ? undefined : { kind: "work_item", id: item };
}

async function settingsOf({ audience, local }: Turn, projectId: string | undefined): Promise<Settings> {
  return projectId !== undefined || local
    ? (await projectFor(audience, projectId)).settings
    : audience.settings.load(undefined);
}

/** With a project, a global chat's question is about that one alone. */
export async function answer(asked: Turn, question: string, project: string | undefined): Promise<Reply> {
  const { conversation, message, context } = asked;
  const projectId = project === undefined ? (conversation.projectId ?? undefined) : await projectOf(asked, project);
  const principal = projectId === undefined ? context.principal : { ...context.principal, projectIds: [projectId] };
  const turn = { ...asked, audience: { ...context, principal } };
  const around = await surroundingsOf(turn);
  const facts = withinBudget(await factsFor(turn, question, around));
  const { model, fallbackModels } = await settingsOf(turn, projectId);

  const recent = await context.store.read.chat.messages(conversation.id, {
    before: message.seq,
    limit: TRANSCRIPT_MESSAGES,
  });
  const earlier = model === undefined ? [] : recent.filter((each) => isShownTo(principal, each));
  const transcript = transcriptOf(earlier);
  const labels = [
    transcript?.label ?? message.label,
    ...facts.map(({ label }) => label ?? ({ trust: "untrusted", sources: ["chat:records"] } as const)),
  ];
  const drawnOn = [
    ...facts.flatMap((fact) => fact.projectId ?? []),
    ...earlier.flatMap(({ projectIds }) => projectIds),
  ];
  const about = {
    label: labels.reduce(mergeLabels, message.label),
    projectIds: [...new Set(drawnOn)],
    card: cardOf(question, around, facts),
  };
  if (model === undefined) return { ...about, text: `${listing(facts)}\n\n${NO_MODEL}` };

  const promptWith = (share: number): string => {
    const talk = transcriptOf(earlier.slice(earlier.length - Math.floor(earlier.length * share)));
    return [
      `# Records\n${listing(withinBudget(facts, share))}`,
      talk && `# The conversation so far\n${talk.text}`,
      `# ${message.by} asks\n${question}`,
    ]
      .filter(Boolean)
      .join("\n\n");
  };
  return { ...about, ...(await askModel(turn, [...new Set([model, ...fallbackModels])], promptWith)) };
}
