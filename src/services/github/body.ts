import type { PullRequestStep } from "../../domain/github.ts";
import { REPLAYED_NOTE } from "../../domain/output.ts";
import type { PullRequestText } from "../../domain/ports/github.ts";
import type { Receipt } from "../../domain/receipt.ts";
import type { RunState } from "../../domain/run-state.ts";
import { excerpt, oneLine, plural, revealHidden } from "../../domain/text.ts";
import type { Redactor } from "../../policy/redact.ts";

/** GitHub refuses a longer body. */
const MAX_BODY_CHARS = 65_536;
const MAX_SECTION_CHARS = 4000;
const MAX_TITLE_CHARS = 72;

/** The character that makes a mention, a reference to an issue, or an order to skip CI. */
const ACTIVE = /(?<!\w)@(?=\w)|#(?=\d)|(?<=\bgh)-(?=\d)|(?<=\/(?:issues|pull))\/(?=\d)|\[(?=(?:skip|ci|no|actions) )/gi;
const WORD_JOINER = "\u2060";

/** A fence is not enough: a title is not fenced, and a squash merge can make the body a commit message. */
function inert(text: string): string {
  return text.replace(ACTIVE, `$&${WORD_JOINER}`);
}

function fenced(text: string): string {
  const shown = inert(revealHidden(text).replace(/`{10,}/g, (run) => [...run].join(WORD_JOINER)));
  const cut = excerpt(shown, MAX_SECTION_CHARS);
  const fence = "`".repeat(Math.max(2, ...(cut.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  // A cut can end a word, and so make a mention of what was none.
  return `${fence}text\n${inert(cut)}\n${fence}`;
}

/** JSON's own escapes keep the value, and so the signature, as it is. */
function inertJson(value: unknown): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value)
    .replace(/[@#`<\u007f-\uffff]/g, escaped)
    .replace(ACTIVE, escaped);
}

export function markerOf(runId: string): string {
  return `<!-- reeve-run: ${runId} -->`;
}

export function titleOf({ plan, request }: RunState, redactor: Redactor): string {
  return inert(oneLine(revealHidden(redactor.text(plan?.summary ?? request.task)), MAX_TITLE_CHARS));
}

function planLines({ plan, grant }: RunState): string[] {
  if (!plan) return ["There was no plan, so each write was asked about or allowed by policy."];
  const tasks = plan.tasks.map((task) => `- ${task.id}: ${"tool" in task ? task.tool : oneLine(task.goal, 300)}`);
  const { write, commands, tools, hosts } = grant;
  const granted = Object.entries({ write, run: commands, use: tools, reach: hosts }).flatMap(([verb, values]) =>
    values.length > 0 ? `May ${verb}: ${values.join(", ")}` : [],
  );
  return [plan.summary, "", ...tasks, "", ...granted];
}

function checkLines({ checks, changes }: Receipt): string[] {
  return [
    ...checks.map(
      ({ status, command, failedBefore }) =>
        `${status}: ${command}${failedBefore ? " (it failed before the run)" : ""}`,
    ),
    ...(changes ?? []).flatMap(({ path, affectsChecks }) => (affectsChecks ? `changed ${affectsChecks}: ${path}` : [])),
    ...(changes ?? []).flatMap(({ path, granted }) => (granted ? [] : `changed outside the grant: ${path}`)),
  ];
}

function verdictOf({ run, verified, checks }: Receipt): string {
  if (run.status !== "completed") return `**The run ${run.status === "failed" ? "failed" : "was cancelled"}.**`;
  return verified
    ? `Reeve ran ${plural(checks.length, "check")}, and all passed.`
    : "**Unverified:** it had no checks.";
}

function receiptLines(
  { run, plan, approvers, calls, refusals, cost, signer, unsandboxed }: Receipt,
  commit: string,
): string[] {
  return [
    `Run       ${run.id}, started by ${run.startedBy}`,
    plan && `Plan      version ${plan.version}, ${plan.hash}`,
    ...approvers.map(({ by, at }) => `Approved  by ${by}, ${at}`),
    `Calls     ${calls.length}, ${refusals.length} refused${unsandboxed ? ", some commands with no sandbox" : ""}`,
    run.models.length > 0 && `Models    ${run.models.join(", ")}, ${cost.inputTokens + cost.outputTokens} tokens`,
    `Commit    ${commit}`,
    `Signer    ${signer.fingerprint}`,
  ].flatMap((line) => line || []);
}

interface Facts {
  run: RunState;
  step: PullRequestStep;
  receipt: Receipt;
  /** The issue of this repository that the run's item came from. */
  issue: number | undefined;
}

/** Only Reeve's own words are Markdown. Whatever a person or a model wrote is fenced. */
export function pullRequestText({ run, step, receipt, issue }: Facts, redactor: Redactor): PullRequestText {
  const block = (lines: string[]): string => (lines.length > 0 ? fenced(redactor.text(lines.join("\n").trim())) : "");
  const { task } = receipt;
  const readable = [
    markerOf(run.id),
    issue !== undefined && `${receipt.run.status === "completed" ? "Closes" : "For"} #${issue}`,
    task !== run.plan?.summary && `## Task\n\n${block([task])}`,
    `## Plan\n\n${block(planLines(run))}`,
    "## Checks",
    verdictOf(receipt),
    step.replayed && `> [!NOTE]\n> ${REPLAYED_NOTE}`,
    block(checkLines(receipt)),
    `## Receipt\n\n${block(receiptLines(receipt, step.commit))}`,
  ]
    .filter(Boolean)
    .join("\n\n");
  const summary = "The signed receipt. Save it, and check it with <code>reeve verify FILE --key SIGNER</code>.";
  const whole = `${readable}\n\n<details><summary>${summary}</summary>\n\n\`\`\`json\n${inertJson(receipt)}\n\`\`\`\n\n</details>\n`;
  const short = `${readable}\n\nThe signed receipt is too long to go here. \`reeve runs receipt ${run.id}\` gives it.\n`;
  return { title: titleOf(run, redactor), body: whole.length <= MAX_BODY_CHARS ? whole : short };
}
