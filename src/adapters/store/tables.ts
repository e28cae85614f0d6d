import type { Generated } from "kysely";
import type { RunStatus } from "../../domain/execution-control.ts";
import type { InboxStatus } from "../../domain/inbox.ts";
import type { PlanStatus } from "../../domain/plan.ts";
import type { Trust } from "../../domain/trust.ts";
import type { AgentTables } from "./agents.ts";
import type { AuditTables } from "./audit.ts";
import type { AutomationTables } from "./automations.ts";
import type { BehaviorTables } from "./behaviors.ts";
import type { ChatTables } from "./chat.ts";
import type { IdentityTables } from "./identity.ts";
import type { ItemTables } from "./items.ts";
import type { MemoryTables } from "./memory.ts";
import type { PolicyTables } from "./policies.ts";
import type { RequestTables } from "./requests.ts";
import type { RetentionTables } from "./retention.ts";
import type { SearchTables } from "./search.ts";
import type { TimerTables } from "./timers.ts";
import type { ToolTables } from "./tools.ts";
import type { WebhookTables } from "./webhooks.ts";

interface Scoped {
  org_id: string;
  project_id: string;
}

/**
 * The journal is `streams`, `events` and `blobs`: one hash-chained stream for each run, each plan and each
 * org's refused attempts. `runs`, `plans` and `inbox` follow from it and are written in the same commits, so
 * that lists need no fold; `runs` also holds the lease. `signals` is what people have told a run and its
 * driver has not yet journalled. Times are milliseconds, and JSON is stored as text, so its bytes never change.
 */
interface JournalTables {
  streams: Scoped & { id: string; seq: number; hash: string; epoch: number };
  events: {
    stream: string;
    seq: number;
    at: number;
    type: string;
    trust: Trust;
    body: string;
    blob: string | null;
    hash: string;
  };
  blobs: { hash: string; bytes: Uint8Array };
  runs: Scoped & {
    id: string;
    status: RunStatus;
    work_item_id: string | null;
    idempotency_key: string | null;
    fingerprint: string | null;
    created_at: number;
    priority: number;
    runnable: number;
    lease_owner: string | null;
    lease_until: number;
    needs: string;
    summary: string;
  };
  jobs: Scoped & { run_id: string; priority: number; created_at: number; job: string };
  signals: { id: Generated<number>; run_id: string; body: string };
  plans: Scoped & { id: string; status: PlanStatus; work_item_id: string | null; created_at: number; summary: string };
  inbox: Scoped & {
    id: string;
    run_id: string;
    status: InboxStatus;
    created_at: number;
    position: Generated<number>;
    entry: string;
  };
  migrations: { version: number; applied_at: number };
}

/** Each other feature declares its tables beside its queries. */
export type Tables = JournalTables &
  AutomationTables &
  WebhookTables &
  TimerTables &
  ChatTables &
  RequestTables &
  RetentionTables &
  IdentityTables &
  AuditTables &
  ToolTables &
  PolicyTables &
  SearchTables &
  MemoryTables &
  BehaviorTables &
  AgentTables &
  ItemTables;
