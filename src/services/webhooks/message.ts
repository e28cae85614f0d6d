import type { Json, JsonObject } from "../../domain/json.ts";
import { oneLine, revealHidden } from "../../domain/text.ts";
import type { Announcement, Webhook } from "../../domain/webhooks.ts";
import type { Services } from "../context.ts";

/** `title`, `path` and `command` are Reeve's own words and ids. Anyone may have written the `details`. */
interface Wording {
  title: string;
  details: (string | undefined)[];
  /** The console's page for it. Opening that decides nothing. */
  path: string;
  command: string;
}

/** Escaped, it is at most five times as long, and Slack refuses a block of over 3,000 characters. */
const MAX_DETAIL_CHARS = 500;

const INBOX_TITLES = {
  approval: "A run needs an approval",
  question: "An agent has a question",
  in_doubt: "A run needs to know whether a call happened",
};

const RUN_TITLES = {
  "run.paused": "A run has stopped, and waits to be resumed",
  "run.completed": "A run has completed",
  "run.failed": "A run has failed",
  "run.cancelled": "A run was cancelled",
};

function wordingOf({ type, data }: Announcement): Wording {
  switch (type) {
    case "webhook.test":
      return { title: "This is a test from Reeve", details: [], path: "/inbox", command: "webhooks list" };
    case "plan.drafted":
      return {
        title: `A plan waits for approval${data.version > 1 ? `, in version ${data.version}` : ""}`,
        details: [data.summary],
        path: `/plans/${data.planId}`,
        command: `plans show ${data.planId}`,
      };
    case "inbox.opened":
      return {
        title: INBOX_TITLES[data.kind],
        details: [data.task, data.reason],
        path: `/inbox/${data.entryId}`,
        command: "inbox list",
      };
    case "diff.ready":
      return {
        title: `A diff waits for review${data.verified ? ", and its checks passed" : ". It had no checks"}`,
        details: [data.task],
        path: `/runs/${data.runId}?tab=changes`,
        command: `runs diff ${data.runId}`,
      };
    default:
      return {
        title: RUN_TITLES[type],
        details: [data.task, data.failure?.message],
        path: `/runs/${data.runId}`,
        command: `runs show ${data.runId}`,
      };
  }
}

const escaped = (text: string): string => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

function plainText(text: string): JsonObject {
  return { type: "plain_text", text: escaped(oneLine(revealHidden(text), MAX_DETAIL_CHARS)), emoji: false };
}

/**
 * Slack links bare addresses in `text` and `mrkdwn`, and its imitators read @channel and Markdown there too, which
 * no escape prevents. So what others wrote goes only into `plain_text`.
 */
function slackMessage({ title, details, command }: Wording, project?: string, url?: string): JsonObject {
  const next = url ? `<${escaped(url)}|Open in Reeve>` : `\`reeve ${command}\``;
  const own = (text: string): JsonObject => ({ type: "mrkdwn", text, verbatim: true });
  const sections = details
    .map((detail = "") => plainText(detail))
    .flatMap((text) => (text.text ? [{ type: "section", text }] : []));
  return {
    text: `${title}: ${next}`,
    blocks: [
      { type: "section", text: own(`*${title}*`) },
      ...sections,
      { type: "context", elements: [...(project ? [plainText(project)] : []), own(next)] },
    ],
    unfurl_links: false,
    unfurl_media: false,
  };
}

export async function bodyOf(services: Services, { format }: Webhook, stored: Announcement): Promise<string> {
  const { redactor, store, user } = services;
  // This process may know of secrets that the one which stored the event did not.
  const event = redactor.json(stored as unknown as Json) as unknown as Announcement;
  const { type, at, data } = event;
  const wording = wordingOf(event);
  const { consoleUrl } = user.webhooks ?? {};
  const url = consoleUrl && new URL(wording.path, new URL(consoleUrl).origin).href;
  if (format === "json") return JSON.stringify({ type, timestamp: new Date(at).toISOString(), data: { ...data, url } });
  const project = "projectId" in data ? await store.read.items.project(data.orgId, data.projectId) : undefined;
  return JSON.stringify(slackMessage(wording, project && redactor.text(project.name), url));
}
