import type {
  PermissionOptionKind,
  PromptResponse,
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionUpdate,
  ToolCallUpdate,
} from "@agentclientprotocol/sdk";
import { z } from "zod";
import { ReeveError } from "../../domain/errors.ts";
import type { TokenUsage } from "../../domain/ports/model.ts";
import type { OutsideResult, OutsideStep, PermissionRequest } from "../../domain/ports/outside-agents.ts";
import { outputOf, translate, updated } from "./tool-calls.ts";

const MAX_TEXT_CHARS = 1_000_000;
const MAX_WAITING = 10_000;
/** How long a call has to end once the agent waits at another. It may be the very call that is waiting. */
const OVERLAP_MS = 500;
const NO_TOKENS: TokenUsage = { input: 0, cachedInput: 0, output: 0 };
const CANCELLED: RequestPermissionResponse = { outcome: { outcome: "cancelled" } };
const NO_END = "The agent did not say how this call ended.";

const count = z.int().min(0).nullish();
/** Not yet a stable part of the protocol, though most agents send it. */
const reportedUsage = z.object({
  usage: z.object({
    totalTokens: count,
    inputTokens: count,
    outputTokens: count,
    cachedReadTokens: count,
    cachedWriteTokens: count,
  }),
});

/** Agents differ on whether the input includes what was cached, and the output what was thought. Their total tells. */
function usageOf(response: PromptResponse): TokenUsage {
  const said = reportedUsage.safeParse(response).data?.usage;
  const [plain, cachedInput, output] = [said?.inputTokens ?? 0, said?.cachedReadTokens ?? 0, said?.outputTokens ?? 0];
  const apart = plain + cachedInput + (said?.cachedWriteTokens ?? 0);
  const total = said?.totalTokens || apart + output;
  const input = total < apart + output && cachedInput <= plain ? plain : apart;
  return { input, cachedInput, output: Math.max(output, total - input) };
}

/** Puts all that an agent sends into one line of steps, which Reeve takes one at a time. */
export class Activity {
  /** The hosts of the allowed call that is under way. */
  hosts: readonly string[] = [];
  /** What the agent says that the session has cost. */
  totalUsd: number;

  private readonly name: string;
  private readonly cwd: string;
  private readonly steps: OutsideStep[] = [];
  private readonly calls = new Map<string, ToolCallUpdate>();
  /** Calls that are on the record already, whatever more the agent says of them. */
  private readonly recorded = new Set<string>();
  private readonly unanswered = new Set<(response: RequestPermissionResponse) => void>();
  private allowed: { id: string; end(result: OutsideResult): void; fail(error: unknown): void } | undefined;
  private text = "";
  private newUsd = 0;
  private isPriced = false;
  private failure: unknown;
  private reader: { onText(text: string): void; wake(): void } | undefined;

  constructor(name: string, cwd: string, totalUsd: number) {
    this.name = name;
    this.cwd = cwd;
    this.totalUsd = totalUsd;
  }

  take(update: SessionUpdate): void {
    if (this.failure) return;
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text") {
      this.text += update.content.text;
      this.reader?.onText(update.content.text);
      if (this.text.length > MAX_TEXT_CHARS) this.overflow(`${MAX_TEXT_CHARS} characters in one message`);
    } else if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") {
      if (update.sessionUpdate === "tool_call" && !this.calls.has(update.toolCallId))
        this.recorded.delete(update.toolCallId);
      this.takeCall(update);
    } else if (update.sessionUpdate === "usage_update" && update.cost?.currency === "USD") {
      const amount = Math.max(0, update.cost.amount);
      // An agent that was started again may count from zero.
      this.newUsd += amount < this.totalUsd ? amount : amount - this.totalUsd;
      this.totalUsd = amount;
      this.isPriced = true;
    }
  }

  ask({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    if (this.failure) return Promise.resolve(CANCELLED);
    const id = toolCall.toolCallId;
    const call = updated(this.calls.get(id), toolCall);
    this.calls.set(id, call);
    return new Promise((respond) => {
      this.unanswered.add(respond);
      // Never an `always` option, after which the agent would stop asking.
      const answer = (kind: PermissionOptionKind): boolean => {
        const optionId = options.find((option) => option.kind === kind)?.optionId;
        if (!this.unanswered.delete(respond)) return false;
        this.recorded.add(id);
        respond(optionId === undefined ? CANCELLED : { outcome: { outcome: "selected", optionId } });
        return optionId !== undefined;
      };
      const request: PermissionRequest = {
        call: translate(call, this.cwd),
        refuse: () => void answer("reject_once"),
        allow: async (hosts) => {
          if (this.failure) throw this.failure;
          if (answer("allow_once")) return this.follow(id, hosts);
          return { ok: false, output: "Not made: the agent had no way to be allowed it just once." };
        },
      };
      this.add({ kind: "asked", request, ...this.takeSaid() });
      this.mindOverlap();
    });
  }

  /** Ends a turn. What the agent began and never ended goes on the record too. */
  end(response: PromptResponse): void {
    this.allowed?.end({ ok: false, output: NO_END });
    this.cancelRequests();
    const said = this.takeSaid();
    for (const [id, call] of this.calls) if (!this.recorded.has(id)) this.report(call, { ok: false, output: NO_END });
    this.calls.clear();
    const usage = usageOf(response);
    const { stopReason } = response;
    // Some say `cancelled` by themselves, as when a request is refused. What they had said by then is no answer.
    const finish = stopReason === "refusal" ? stopReason : stopReason === "end_turn" ? "complete" : "length";
    this.add({ kind: "ended", finish, text: said.text, usage, usd: this.isPriced ? said.usd : null });
  }

  /** Steps that came before it are still given. */
  fail(error: unknown): void {
    this.failure ??= error;
    this.cancelRequests();
    this.allowed?.fail(this.failure);
    this.reader?.wake();
  }

  async next(onText: (text: string) => void): Promise<OutsideStep> {
    // What it said while nobody was reading.
    onText(this.steps[0]?.text ?? this.text);
    while (this.steps.length === 0 && !this.failure) {
      await new Promise<void>((wake) => {
        this.reader = { onText, wake };
      });
    }
    this.reader = undefined;
    const step = this.steps.shift();
    if (!step) throw this.failure;
    return step;
  }

  private takeCall(update: ToolCallUpdate): void {
    const id = update.toolCallId;
    const call = updated(this.calls.get(id), update);
    if (call.status !== "completed" && call.status !== "failed") {
      this.calls.set(id, call);
      if (this.calls.size > MAX_WAITING) this.overflow(`${MAX_WAITING} calls at once`);
      return;
    }
    this.calls.delete(id);
    const result = { ok: call.status === "completed", output: outputOf(call) };
    if (this.allowed?.id === id) this.allowed.end(result);
    else if (!this.recorded.has(id)) this.report(call, result);
  }

  private report(call: ToolCallUpdate, result: OutsideResult): void {
    this.recorded.add(call.toolCallId);
    this.add({ kind: "reported", call: translate(call, this.cwd), result, ...this.takeSaid() });
  }

  private follow(id: string, hosts: readonly string[]): Promise<OutsideResult> {
    this.hosts = hosts;
    return new Promise<OutsideResult>((resolve, reject) => {
      const over =
        <T>(settle: (value: T) => void) =>
        (value: T): void => {
          this.allowed = undefined;
          this.hosts = [];
          settle(value);
        };
      this.allowed = { id, end: over(resolve), fail: over(reject) };
      this.mindOverlap();
    });
  }

  /** An agent may ask again before a call ends, as for a subagent. That call's end is then a report of its own. */
  private mindOverlap(): void {
    const { allowed } = this;
    if (!allowed || this.unanswered.size === 0) return;
    setTimeout(() => {
      if (this.allowed !== allowed) return;
      this.recorded.delete(allowed.id);
      allowed.end({ ok: true, output: "Begun. The agent asked for another call before this one ended." });
    }, OVERLAP_MS).unref();
  }

  private cancelRequests(): void {
    for (const respond of this.unanswered) respond(CANCELLED);
    this.unanswered.clear();
  }

  private takeSaid(): { text: string; usage: TokenUsage; usd: number } {
    const said = { text: this.text, usage: NO_TOKENS, usd: this.newUsd };
    this.text = "";
    this.newUsd = 0;
    return said;
  }

  private add(step: OutsideStep): void {
    if (this.steps.push(step) > MAX_WAITING) this.overflow(`${MAX_WAITING} calls at once`);
    this.reader?.wake();
    this.reader = undefined;
  }

  private overflow(limit: string): void {
    this.fail(new ReeveError("failed", `${this.name} sent more than ${limit}.`));
  }
}
