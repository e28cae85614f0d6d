import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { present, ReeveError } from "../../../domain/errors.ts";
import { plural } from "../../../domain/text.ts";
import type { RunView } from "../../../domain/views.ts";
import { EXIT } from "../exit.ts";
import { follow } from "../follow.ts";
import { renderReceipt, renderVerdict } from "../presenters/audit.ts";
import { renderDiff } from "../render/diff.ts";
import { renderPlan } from "../render/plan.ts";
import { renderOutcome } from "../render/run.ts";
import { type Host, type Session, withSession } from "../session.ts";
import { colour } from "../terminal.ts";
import { currentCode, sentMessages, TASK, tourOptions } from "./story.ts";

/** Long enough for the progress of the doomed process to reach the screen. */
const LAST_WORDS_MS = 200;

export async function takeTour(host: Host): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), "reeve-tour-"));
  try {
    return await withSession(host, tourOptions(folder), (session) => tell(session, folder));
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** The tour's second process: it starts the plan and dies in the middle of it. */
export function workUntilKilled(host: Host, folder: string, id: string): Promise<void> {
  const die = async (): Promise<void> => {
    await setTimeout(LAST_WORDS_MS);
    process.kill(process.pid, "SIGKILL");
  };
  return withSession(host, tourOptions(folder, die), async (session) => {
    await follow(session, await session.reeve.plans.approve({ id, start: true }));
  });
}

function requireCompleted(run: RunView): RunView {
  if (run.status === "completed") return run;
  throw new ReeveError("failed", `The tour stopped (${run.label.toLowerCase()}). ${run.failure?.message ?? ""}`);
}

async function prove(
  { reeve, terminal }: Session,
  folder: string,
  id: string,
): Promise<{ receiptVerified: boolean; alterationDetected: boolean }> {
  const file = join(folder, "receipt.json");
  const receipt = await reeve.runs.receipt({ id, file });
  const asSigned = await reeve.system.verify({ file });
  terminal.show(`${renderReceipt(receipt)}\n\n${colour.bold("reeve verify receipt.json")}\n${renderVerdict(asSigned)}`);

  writeFileSync(file, JSON.stringify({ ...receipt, grant: { ...receipt.grant, write: ["**"] } }));
  const altered = await reeve.system.verify({ file });
  terminal.show(`\nNow the same file, edited to claim that every path was granted:\n${renderVerdict(altered)}`);
  return { receiptVerified: asSigned.status === "sound", alterationDetected: altered.status === "altered" };
}

async function tell(session: Session, folder: string): Promise<number> {
  const { reeve, terminal } = session;
  const step = (text: string): void => terminal.show(`\n${colour.magenta(colour.bold(text))}`);
  const agrees = async (question: string): Promise<boolean> => {
    if (terminal.interactive) return (await terminal.choose(question, ["yes", "no"])) === "yes";
    terminal.show(`${question} ${colour.dim("Nobody is here to ask, so the tour says yes.")}`);
    return true;
  };
  const { project, folder: shop } = await reeve.setup.tour();
  const original = currentCode(shop);

  terminal.show(
    `${colour.bold("A tour of Reeve, with a SCRIPTED model.")} Its replies are written in advance; the engine, the journal,`,
  );
  terminal.show("the gate and the checks are real. It works on a scratch repository, which is removed afterwards.");

  step(`1. Nothing writes before you approve. The task: "${TASK}"`);
  const planning = requireCompleted(
    await follow(session, await reeve.plans.draft({ task: TASK, project: project.id })),
  );
  const refusals = (await reeve.runs.events({ id: planning.id })).filter(({ type }) => type === "call:refuse").length;
  const plan = await reeve.plans.show({ id: present(planning.planId, "the tour's plan") });

  step("2. Only what you approved runs. The plan is the permission boundary.");
  terminal.show(`${renderPlan(plan)}\n`);
  if (!(await agrees("Start this plan?"))) return EXIT.denied;
  await reeve.plans.approve({ id: plan.id, version: plan.version, unsandboxed: Boolean(plan.unprotected) });

  step("3. Nothing happens twice. Another process starts the plan, and gets kill -9 half way.");
  const args = [...process.execArgv, present(process.argv[1], "the program"), "tour-worker", folder, plan.id];
  const [, signal] = await once(
    spawn(process.execPath, terminal.json ? [...args, "--json"] : args, { stdio: ["ignore", "ignore", "inherit"] }),
    "exit",
  );
  if (signal !== "SIGKILL")
    throw new ReeveError("failed", "The tour's second process ended before it could be killed.");
  terminal.show(colour.red("Killed. This process takes the run up when the dead one's lease runs out."));

  const id = present((await reeve.plans.show({ id: plan.id })).runId, "the tour's run");
  const after = (await reeve.runs.events({ id })).length;
  const run = requireCompleted(await follow(session, await reeve.runs.resume({ id }), { after }));
  const messagesSent = sentMessages(folder).length;
  terminal.show(
    `${renderOutcome({ ...run, answer: null })}\nThe team channel holds ${plural(messagesSent, "message")}.`,
  );

  const untouchedUntilApply = currentCode(shop) === original;
  step(
    `4. The diff. The repository itself is ${untouchedUntilApply ? "still untouched" : "ALREADY CHANGED"}: the run worked in its own copy.`,
  );
  terminal.show(`${renderDiff(await reeve.runs.diff({ id }))}\n`);
  if (await agrees("Apply to the scratch repository?")) await reeve.runs.apply({ id });

  const applied = currentCode(shop) !== original;
  if (applied) terminal.show(colour.green("Applied."));

  step("5. You can prove it afterwards. The receipt is one signed file, and checking it needs no database.");
  const proof = await prove(session, folder, id);

  const facts = {
    id,
    status: run.status,
    scripted: true,
    refusedWhilePlanning: refusals,
    messagesSent,
    untouchedUntilApply,
    applied,
    ...proof,
  };
  terminal.result(facts, () =>
    [
      "",
      "To use a real model, set its key (or REEVE_MODEL=ollama/<name>), and in your own repository run:",
      colour.bold(`  reeve run "${TASK}"`),
    ].join("\n"),
  );
  return EXIT.done;
}
