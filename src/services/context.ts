import type { Guardian } from "../agents/guardian/guardian.ts";
import type { Assessment, Channel } from "../domain/events.ts";
import type { BackupFiles } from "../domain/ports/backup.ts";
import type { Embeddings } from "../domain/ports/embeddings.ts";
import type { UserFiles } from "../domain/ports/files.ts";
import type { GitHub } from "../domain/ports/github.ts";
import type { McpPort } from "../domain/ports/mcp.ts";
import type { Models } from "../domain/ports/model.ts";
import type { OutsideAgents } from "../domain/ports/outside-agents.ts";
import type { PolicyPort } from "../domain/ports/policy.ts";
import type { Sandbox } from "../domain/ports/sandbox.ts";
import type { SetupPort } from "../domain/ports/setup.ts";
import type { Signer } from "../domain/ports/signing.ts";
import type { Store } from "../domain/ports/store.ts";
import type { Clock, NewId } from "../domain/ports/system.ts";
import type { Telemetry } from "../domain/ports/telemetry.ts";
import type { Tool } from "../domain/ports/tool.ts";
import type { WebhookSender } from "../domain/ports/webhooks.ts";
import type { Delivery, Workspaces } from "../domain/ports/workspace.ts";
import type { QueuePublisher } from "../domain/queue.ts";
import type { ExecutionRequest, Principal, Surface } from "../domain/request.ts";
import type { SettingsPort, UserConfig } from "../domain/settings.ts";
import type { Toolbox } from "../domain/toolbox.ts";
import type { EventBus } from "../engine/bus.ts";
import type { Committer } from "../engine/committer.ts";
import type { Engine } from "../engine/engine.ts";
import type { SenderRate } from "../policy/rates.ts";
import type { Redactor } from "../policy/redact.ts";

/** The outside world, as `createReeve` wires it. */
export interface Ports {
  store: Store;
  clock: Clock;
  newId: NewId;
  models: Models;
  sandbox: Sandbox;
  workspaces: Workspaces;
  delivery: Delivery;
  settings: SettingsPort;
  setup: SetupPort;
  files: UserFiles;
  mcp: McpPort;
  policy: PolicyPort;
  signer: Signer;
  backups: BackupFiles;
  embeddings: Embeddings;
  telemetry: Telemetry;
  webhookSender: WebhookSender;
  outsideAgents: OutsideAgents;
  github: GitHub;
  /** The user's config.yaml, as it was when this instance opened. */
  user: UserConfig;
  redactor: Redactor;
  builtinTools: readonly Tool[];
  hostTools: readonly Tool[];
  /** The source of a request that names none. */
  workingFolder: string;
  dispatch: "inline" | "queue";
  publisher: QueuePublisher | null;
  /** False under the incident switch. */
  gatewayEnabled: boolean;
  /** REEVE_TOKEN, which a new server takes as its first owner's token. */
  ownerToken?: string;
  /** The person at this machine. */
  localPrincipal: Principal;
  /** The runs, of any installation, whose commands started this process. */
  enclosingRuns(): readonly string[];
  gitVersion(): Promise<string>;
  report(error: unknown): void;
}

export interface Services extends Ports {
  tools: Toolbox;
  committer: Committer;
  /** Guardian's first look at a text, with no model. */
  screen(text: string, channel: Channel): Assessment;
  guardian: Pick<Guardian, "assess">;
  noteMessage(sender: string, now: number): SenderRate;
  bus: EventBus;
  engine: Engine;
}

/** Who calls an action, and through what. */
export interface Caller {
  principal: Principal;
  surface: Surface;
  /** The message that asked for this, in chat. */
  chat?: ExecutionRequest["chat"];
}

export type Context = Services & Caller;
