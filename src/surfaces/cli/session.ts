import type { Verdict } from "../../domain/receipt.ts";
import type { OpenInstance, OpenReeve, Reeve } from "../../services/instance.ts";
import type { Terminal } from "./terminal.ts";

/** What one command works with. */
export interface Session {
  reeve: Reeve;
  terminal: Terminal;
}

export interface Host {
  open: OpenReeve;
  openInstance: OpenInstance;
  /** Checks a receipt on this machine, with no instance or server. */
  verify(input: unknown): Promise<Verdict>;
  /** Where the built console is. */
  consoleFolder: string;
  terminal: Terminal;
}

export async function withSession<T>(
  { open, terminal }: Host,
  options: Parameters<OpenReeve>[0],
  work: (session: Session) => Promise<T>,
): Promise<T> {
  // An error in a run that this command follows reaches it anyway, and should be said once.
  const background = new Set<unknown>();
  const reeve = await open({ onError: (error) => background.add(error), ...options });
  const leave = (signal: NodeJS.Signals): void => void reeve.close().finally(() => process.kill(process.pid, signal));
  process.once("SIGTERM", leave).once("SIGHUP", leave);
  try {
    return await work({ reeve, terminal });
  } catch (error) {
    background.delete(error);
    throw error;
  } finally {
    await reeve.close();
    process.off("SIGTERM", leave).off("SIGHUP", leave);
    for (const error of background) terminal.warn(error instanceof Error ? error.message : String(error));
  }
}

/** Keeps the process alive until it is told to stop. A second signal ends it at once. */
export async function untilStopped(): Promise<void> {
  const alive = setInterval(() => {}, 1 << 30);
  await new Promise((resolve) => process.once("SIGINT", resolve).once("SIGTERM", resolve));
  clearInterval(alive);
}
