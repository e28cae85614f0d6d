import type { Usage } from "./budget.ts";
import type { Failure } from "./events.ts";
import type { RunStatus } from "./execution-control.ts";
import type { Decision, Vote } from "./inbox.ts";
import type { Json } from "./json.ts";
import type { Delivered } from "./output.ts";
import type { Grant } from "./plan.ts";
import type { FileChange, Source } from "./ports/workspace.ts";
import type { Digests } from "./receipt-digests.ts";
import type { Intent, Mode, Surface } from "./request.ts";
import type { Trust } from "./trust.ts";
import type { ChangedFile, CheckView } from "./views.ts";

export const RECEIPT_FORMAT = "reeve-receipt/1";

/** One judgement of the gate. A call that was asked about, or redone after a crash, has several. */
export interface ReceiptVerdict {
  at: string;
  decision: "allow" | "ask" | "deny";
  rule: string;
  policy?: string[];
  votes?: Vote[];
  reason?: string;
}

export interface ReceiptCall {
  id: string;
  tool: string;
  /** In the clear, but for long content, which is `{ sha256, bytes }`. */
  args: Json;
  /** The agent, the plan's task, or Reeve's own setup and checks. */
  by: string;
  /** Set if an outside agent made the call itself. A `reported` one passed no gate, and the outcome of either is the agent's word. */
  outside?: "asked" | "reported";
  trust: Trust;
  verdicts: ReceiptVerdict[];
  /** `unknown` began and has no recorded end. */
  outcome: "ok" | "failed" | "refused" | "unknown" | "not_run";
  resultHash?: string;
  /** What Guardian saw in the result. */
  threats?: string[];
}

/** Times are ISO 8601, and hashes SHA-256. */
export interface ReceiptBody {
  format: string;
  run: {
    id: string;
    type: Intent;
    status: RunStatus;
    failure?: Failure;
    orgId: string;
    projectId: string;
    workItemId?: string;
    startedBy: string;
    surface: Surface;
    source: Source;
    mode: Mode;
    models: string[];
    startedAt: string;
    updatedAt: string;
  };
  task: string;
  answer: Json;
  plan: { id: string; version: number; hash: string; summary: string } | null;
  /** As approved, with what people added during the run. */
  grant: Grant;
  approvers: { by: string; at: string; version: number; hash: string; unsandboxed: boolean }[];
  /** Set when a schedule or trigger reran the plan. `approvers` are then the people who gave it. */
  standingApproval?: { id: string; automationId: string; expiresAt: string | null };
  decisions: { at: string; by: string; action: string; call?: string; decision?: Decision; detail?: Json }[];
  calls: ReceiptCall[];
  refusals: { call: string; tool: string; rule: string; reason: string }[];
  checks: Omit<CheckView, "output">[];
  verified: boolean | null;
  /** Whether any command ran with no sandbox. */
  unsandboxed: boolean;
  cost: Usage;
  /** Null if the run stopped before recording them. */
  baseCommit: string | null;
  changes: (ChangedFile & Pick<FileChange, "before" | "after">)[] | null;
  /** Null until the run is applied, and after an undo. */
  result: Delivered | null;
  journal: { stream: string; seq: number; hash: string }[];
}

export interface Receipt extends ReceiptBody {
  signer: { algorithm: "Ed25519"; publicKey: string; fingerprint: string };
  /** Of every part above. */
  digests: Digests;
  /** Over the canonical JSON of `{ digests, format }`. */
  signature: string;
}

/** What `verify` says of a receipt or an export. */
export interface Verdict {
  kind: "receipt" | "export";
  status: "sound" | "altered" | "unknown_signer";
  /** The fingerprint of the key that signed it, unless it is altered. */
  signer: string | null;
  problems: { field: string; message: string }[];
  runId?: string;
}
