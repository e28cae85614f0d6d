import type { PullRequestStep } from "../../domain/github.ts";
import { canonicalJson, type Json, sha256 } from "../../domain/json.ts";
import type { FileChange } from "../../domain/ports/workspace.ts";
import type { ReceiptBody } from "../../domain/receipt.ts";
import { withoutPayload } from "../automations/payload.ts";

function byHash(value: Json): Json {
  const text = canonicalJson(value);
  return { sha256: sha256(text), bytes: Buffer.byteLength(text) };
}

/**
 * The receipt for readers of a repository. Arguments, answers and reasons can quote uncommitted files and name this
 * machine's folders, so they are given by hash. So is a trigger's payload, which may be a customer's data.
 */
export function sharedReceipt(
  receipt: ReceiptBody,
  { branch, commit, base }: PullRequestStep,
  files: readonly FileChange[],
  url: string,
): ReceiptBody {
  const { run, task, answer, decisions, calls, refusals, changes } = receipt;
  const pushed = new Set(files.map(({ path }) => path));
  return {
    ...receipt,
    run: {
      ...run,
      source: { kind: "remote", url, ref: base },
      failure: run.failure && { kind: run.failure.kind, message: sha256(run.failure.message) },
    },
    task: withoutPayload(task),
    answer: byHash(answer),
    decisions: decisions.map(({ at, by, action, call, decision }) => ({
      at,
      by,
      action,
      call,
      detail: decision?.verb,
    })),
    calls: calls.map(({ id, tool, args, by, outside, trust, verdicts, outcome, resultHash }) => ({
      id,
      tool,
      args: byHash(args),
      by,
      outside,
      trust,
      verdicts: verdicts.map(({ at, decision, rule }) => ({ at, decision, rule })),
      outcome,
      resultHash,
    })),
    refusals: refusals.map((refusal) => ({ ...refusal, reason: sha256(refusal.reason) })),
    changes: changes?.filter(({ path }) => pushed.has(path)) ?? null,
    result: { output: "branch", branch, commit },
  };
}
