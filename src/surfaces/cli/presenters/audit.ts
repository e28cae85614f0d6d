import type { Receipt, Verdict } from "../../../domain/receipt.ts";
import { oneLine, plural } from "../../../domain/text.ts";
import type { auditActions, receiptActions, verifyActions } from "../../../services/actions/audit.ts";
import { describeFault } from "../../../services/audit-chain.ts";
import type { AuditEntry } from "../../../services/audit-list.ts";
import type { AuditReport } from "../../../services/audit-verify.ts";
import { EXIT } from "../exit.ts";
import { labelled, renderUsage, table, timeOf } from "../render/parts.ts";
import { colour, safe } from "../terminal.ts";
import { type Presenters, printed } from "./presenter.ts";

const EXIT_OF_VERDICT = { sound: EXIT.done, altered: EXIT.failed, unknown_signer: 3 } as const;

function renderEntries(entries: readonly AuditEntry[]): string {
  const last = entries.at(-1);
  if (!last) return "Nothing in the audit log matches.";
  const rows = entries.map(({ at, stream, seq, type, who, decision, rule, summary }) =>
    [timeOf(at), `${stream} ${seq}`, type, who ?? "", decision ?? "", `${rule ? `[${rule}] ` : ""}${summary}`].map(
      (cell) => safe(oneLine(cell, 200)),
    ),
  );
  const more = colour.dim(`For older entries, add: --after ${safe(last.cursor)}`);
  return `${table(["TIME", "RECORD", "EVENT", "WHO", "DECISION", "WHAT"], rows)}\n${more}`;
}

function renderReport({ ok, streams, records, faults, unsigned, pruned }: AuditReport): string {
  const size = `${plural(records, "record")} in ${plural(streams, "stream")}`;
  return [
    ok
      ? `${colour.green("The audit log is sound:")} ${size}.`
      : `${colour.red("The audit log does not verify.")} Checked ${size}.`,
    ...(pruned ? [`  Retention has removed the large content of ${plural(pruned, "run")}.`] : []),
    ...faults.map((fault) => `  ${safe(describeFault(fault))}`),
    ...unsigned.map(
      ({ stream, records: count }) =>
        `  ${safe(stream)} is running or was interrupted, and its last ${plural(count, "record")} will be signed when it is let go.`,
    ),
  ].join("\n");
}

function renderResult({ result }: Receipt): string {
  if (!result) return "not applied";
  if (result.output === "local_sync") return `applied to ${plural(result.edits.length, "file")}`;
  if (result.output === "pull_request") return `commit ${result.commit} in ${result.url}`;
  return result.output === "branch" ? `commit ${result.commit} on ${result.branch}` : `patch ${result.file}`;
}

export function renderReceipt(receipt: Receipt): string {
  const { run, plan, approvers, calls, refusals, decisions, checks, changes } = receipt;
  const rows: [string, string][] = [
    ["Task", oneLine(receipt.task, 200)],
    ["Plan", plan ? `${plan.id} version ${plan.version}, ${plan.hash}` : "none"],
    ["Approved by", approvers.map(({ by }) => by).join(", ")],
    [
      "Calls",
      `${calls.length}, with ${plural(refusals.length, "refusal")} and ${plural(decisions.length, "decision")} by people`,
    ],
    [
      "Checks",
      checks
        .map(
          ({ command, status, failedBefore }) => `${command}: ${status}${failedBefore ? " (also failed before)" : ""}`,
        )
        .join("\n"),
    ],
    ["Sandbox", receipt.unsandboxed ? "none: commands ran unsandboxed" : ""],
    [
      "Changes",
      (changes ?? [])
        .map(({ path, change, affectsChecks }) => `${path} ${change}${affectsChecks ? ` (${affectsChecks})` : ""}`)
        .join("\n"),
    ],
    ["Result", changes?.length && run.mode !== "direct" ? renderResult(receipt) : ""],
    ["Cost", renderUsage(receipt.cost)],
    ["Signed by", receipt.signer.fingerprint],
  ];
  return `${colour.bold(`Receipt for ${run.id}`)}, ${run.status}\n${labelled(rows.map(([label, text]) => [label, safe(text)]))}`;
}

export function renderVerdict({ kind, status, signer, problems, runId }: Verdict): string {
  const subject = runId ? `The receipt for ${safe(oneLine(runId, 80))}` : `The ${kind}`;
  if (status === "sound") return `${colour.green("Sound.")} ${subject} is as it was signed, by ${signer}.`;
  if (status === "unknown_signer")
    return `${colour.yellow("Unknown signer.")} ${subject} is signed by ${signer}, which you do not trust.\nIf \`reeve audit key\` prints that where it was made, give it with --key or add it to trustedKeys in config.yaml.`;
  const lines = problems.map(({ field, message }) => `  ${safe(oneLine(`${field}: ${message}`, 400))}`);
  return [`${colour.red("Altered.")} ${subject} is not as it was signed:`, ...lines].join("\n");
}

/** ASCII, so that no text in the log reaches a terminal as a control. It is the same JSON. */
function asciiJson(value: unknown, indent = 0): string {
  return JSON.stringify(value, null, indent).replace(
    /[^\n -~]/g,
    (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

export const auditPresenters: Presenters<typeof auditActions> = {
  list: printed(renderEntries),
  verify: printed(renderReport, ({ ok }) => (ok ? EXIT.done : EXIT.failed)),
  export: printed((result) =>
    Array.isArray(result)
      ? result.map((line) => asciiJson(line)).join("\n")
      : `Wrote ${safe(result.file)}. ${renderReport(result)}`,
  ),
  key: printed(({ fingerprint }) => fingerprint),
};

export const receiptPresenters: Presenters<typeof receiptActions> = {
  receipt(session, call, input) {
    // Redirected, it is meant to be kept, and a summary would not verify.
    if (input.file === undefined && !process.stdout.isTTY)
      return printed<Receipt>((receipt) => asciiJson(receipt, 2))(session, call, input);
    const next =
      input.file === undefined
        ? "This is a summary. Add --file FILE or --json for the receipt itself."
        : `Check it anywhere with: reeve verify ${safe(String(input.file))}`;
    return printed<Receipt>((receipt) => `${renderReceipt(receipt)}\n${next}`)(session, call, input);
  },
};

export const verifyPresenters = {
  verify: printed(renderVerdict, ({ status }) => EXIT_OF_VERDICT[status]),
} satisfies Presenters<typeof verifyActions>;
