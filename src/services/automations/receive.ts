import type { Cause, Refusal, Trigger } from "../../domain/automations.ts";
import { ReeveError } from "../../domain/errors.ts";
import type { StoreReads, Transaction } from "../../domain/ports/store.ts";
import { oneLine } from "../../domain/text.ts";
import type { Services } from "../context.ts";
import { openSecret } from "../secrets.ts";
import { isWanted, readMessage, textForPlanner } from "./payload.ts";
import { findAutomation, recordFiring, saveAutomation } from "./records.ts";
import { type Delivery, prove } from "./signatures.ts";
import { recordNoRun, startAutomation } from "./start.ts";

const HOUR_MS = 3_600_000;
const MAX_DELIVERY_ID_CHARS = 100;

/** A delivery that was signed with its trigger's secret. */
export interface Genuine {
  trigger: Trigger;
  delivery: Delivery;
  cause: Cause;
}

/** All that a sender is told. Why a start failed is for those who can see the trigger. */
export type Reception =
  | { status: "started"; runId: string }
  | { status: "duplicate" | "ignored" | "paused" | "failed" }
  | { status: "rate"; retryMs: number };

/** Anyone can send a delivery, so refusals of one kind are recorded at most once an hour. */
async function noteRefusal(
  services: Services,
  seen: Trigger,
  why: Refusal,
  what: Cause & { reason: string },
): Promise<void> {
  const at = services.clock.now();
  const isNews = ({ refusedAt }: Trigger): boolean => at - (refusedAt?.[why] ?? 0) >= HOUR_MS;
  const note = async (tx: Transaction): Promise<void> => {
    const trigger = await findAutomation(tx, "trigger", seen.id);
    if (!trigger || !isNews(trigger)) return;
    await saveAutomation(tx, { ...trigger, refusedAt: { ...trigger.refusedAt, [why]: at } });
    await recordFiring(tx, trigger, { ...what, outcome: "refused" }, at);
  };
  if (isNews(seen)) await services.committer.commit(note, { flush: true });
}

/** Undefined for an unknown trigger and a bad signature alike. */
export async function verifyDelivery(services: Services, id: string, delivery: Delivery): Promise<Genuine | undefined> {
  const { store, clock, redactor } = services;
  const trigger = await findAutomation(store.read, "trigger", id);
  if (!trigger) return undefined;
  const { format, sealed, earlier } = trigger;
  const live = earlier && earlier.until > clock.now() ? [sealed, earlier.sealed] : [sealed];
  const proof = await Promise.all(live.map((each) => openSecret(services, each))).then(
    (secrets) => prove(format, secrets, delivery, clock.now()),
    (error) => {
      if (error instanceof ReeveError) return { problem: error.message };
      throw error;
    },
  );
  if ("problem" in proof) {
    await noteRefusal(services, trigger, "signature", { key: "unsigned", reason: proof.problem });
    return undefined;
  }
  const name = proof.delivery && oneLine(redactor.text(proof.delivery), MAX_DELIVERY_ID_CHARS);
  return { trigger, delivery, cause: { key: proof.key, delivery: name } };
}

/** What keeps this delivery from starting a run, if anything does. */
async function obstacle(reads: StoreReads, id: string, { key }: Cause, now: number): Promise<Reception | undefined> {
  const trigger = await findAutomation(reads, "trigger", id);
  if (await reads.automations.hasStarted(id, key)) return { status: "duplicate" };
  if (!trigger || trigger.paused) return { status: "paused" };
  const counted = { outcomes: ["started", "failed"], skip: trigger.perHour - 1, limit: 1 } as const;
  const [oldest] = await reads.automations.firings(id, counted);
  return oldest && now - oldest.at < HOUR_MS ? { status: "rate", retryMs: oldest.at + HOUR_MS - now } : undefined;
}

async function tryStart(services: Services, trigger: Trigger, cause: Cause, outsideText: string): Promise<Reception> {
  const { committer, clock } = services;
  const check = (tx: Transaction): Promise<Reception | undefined> => obstacle(tx, trigger.id, cause, clock.now());
  async function admit(tx: Transaction): Promise<void> {
    const found = await check(tx);
    if (found) throw new ReeveError("conflict", `The trigger could not take it (${found.status}).`);
  }
  try {
    const run = await startAutomation(services, trigger, { cause, outsideText, admit });
    return run ? { status: "started", runId: run.id } : { status: "duplicate" };
  } catch (error) {
    if (!(error instanceof ReeveError)) services.report(error);
    const settle = async (tx: Transaction): Promise<Reception> => {
      const found = await check(tx);
      const current = found ? undefined : await findAutomation(tx, "trigger", trigger.id);
      if (current) await recordNoRun(services, tx, current, cause, error);
      return found ?? { status: "failed" };
    };
    return committer.commit(settle, { flush: true });
  }
}

/** A delivery that started nothing may be sent again. One that did never starts another. */
export async function acceptDelivery(
  services: Services,
  { trigger, delivery, cause: proven }: Genuine,
): Promise<Reception> {
  const { store, clock, redactor } = services;
  const message = readMessage(trigger, delivery);
  if (!isWanted(trigger, message)) return { status: "ignored" };
  const cause = { ...proven, event: message.event && redactor.text(message.event) };
  const reception =
    (await obstacle(store.read, trigger.id, cause, clock.now())) ??
    (await tryStart(services, trigger, cause, textForPlanner(trigger, message, redactor)));
  const { status } = reception;
  if (status === "paused" || status === "rate") {
    const reason =
      status === "paused" ? "The trigger is paused." : `It is over the limit of ${trigger.perHour} an hour.`;
    await noteRefusal(services, trigger, status, { ...cause, reason });
  }
  return reception;
}
