import { messageOf, ReeveError } from "../../domain/errors.ts";
import type { InboxRequest } from "../../domain/inbox.ts";
import type { RunView } from "../../domain/views.ts";
import { showProgress } from "./progress.ts";
import { renderEntry } from "./render/inbox.ts";
import type { Session } from "./session.ts";

interface FollowOptions {
  /** Events up to here are not shown. Unset, that is all that had happened before this command. */
  after?: number;
  /** A watcher decides nothing, and Ctrl-C leaves the run alone. */
  watching?: boolean;
}

const COMMAND_STARTED_AT = Math.floor(performance.timeOrigin);

/** Shows a run's progress, and puts its questions to the person, until it ends or nobody can answer. */
export async function follow(session: Session, { id }: RunView, options: FollowOptions = {}): Promise<RunView> {
  const { reeve, terminal } = session;
  const progress = showProgress(
    terminal,
    options.after === undefined ? { since: COMMAND_STARTED_AT } : { after: options.after },
  );
  let pausing: Promise<unknown> | undefined;
  // Once this listener has gone, a second Ctrl-C ends the process, which loses nothing either.
  const pause = (): void => {
    progress.notice("Pausing…");
    pausing = reeve.runs.pause({ id }).catch((error) => progress.notice(messageOf(error)));
  };

  for (let after = 0; ; ) {
    if (!options.watching) process.once("SIGINT", pause);
    try {
      for await (const update of await reeve.runs.watch({ id, after })) {
        if ("seq" in update) after = update.seq;
        progress.take(update);
      }
      await pausing;
    } finally {
      process.off("SIGINT", pause);
      progress.rest();
    }
    const run = await reeve.runs.show({ id });
    const [entry] = run.waitingFor;
    const canAsk = terminal.interactive && !options.watching && run.status !== "paused";
    if (!entry || !canAsk || !(await askAbout(session, entry))) return run;
  }
}

/** Says whether the matter is now settled. */
async function askAbout(session: Session, { id }: InboxRequest): Promise<boolean> {
  const entry = await session.reeve.inbox.show({ id });
  session.terminal.show(`\n${renderEntry(entry, entry.evidence)}`);
  try {
    const run = await decide(session, entry);
    // It is still there if it needs a second person.
    return run !== undefined && !run.waitingFor.some((waiting) => waiting.id === id);
  } catch (error) {
    // Someone else may have decided while the question was on the screen.
    if (!(error instanceof ReeveError) || error.code !== "conflict") throw error;
    session.terminal.warn(error.message);
    return true;
  }
}

async function decide({ reeve: { inbox }, terminal }: Session, entry: InboxRequest): Promise<RunView | undefined> {
  const { id } = entry;
  if (entry.kind === "question") {
    const typed = await terminal.ask("Your answer (Enter to leave it for later):");
    return typed ? inbox.answer({ id, text: entry.choices?.[Number(typed) - 1] ?? typed }) : undefined;
  }
  if (entry.kind === "in_doubt") {
    const outcomes = { "it happened": "happened", "run it again": "retry", "give up": "give_up" } as const;
    const choice = await terminal.choose("Did it happen?", ["it happened", "run it again", "give up", "later"]);
    return choice && choice !== "later" ? inbox.resolve({ id, outcome: outcomes[choice] }) : undefined;
  }
  const always = "amendment" in entry && entry.amendment ? ["always in this run"] : [];
  const choice = await terminal.choose("Allow it?", ["yes, once", ...always, "no", "later"]);
  if (choice === undefined || choice === "later") return undefined;
  if (choice !== "no") return inbox.approve({ id, amend: choice !== "yes, once" });
  return inbox.deny({
    id,
    reason: (await terminal.ask("Why not? (the agent reads this; Enter to skip)")) || undefined,
  });
}
