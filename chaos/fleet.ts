import { type ChildProcess, fork } from "node:child_process";
import { join, resolve } from "node:path";
import type { Ledger, Write } from "./ledger.ts";

type Message =
  | ({ type: "write" } & Write)
  | { type: "flushed"; id: number }
  | { type: "error"; message: string }
  | { type: "ready" };

/** One life of a machine's process. Its name is its `application_name` in Postgres. */
export interface Worker {
  name: string;
  child: ChildProcess;
  /** Resolves when it is ready, or has died first. */
  started: Promise<unknown>;
  closed: Promise<unknown>;
}

interface FleetOptions {
  folder: string;
  workspace: string;
  env: Record<string, string | undefined>;
  ledger: Ledger;
}

/** The worker processes. Signals go only through the handles of children that it started. */
export class Fleet {
  readonly workers: Worker[] = [];
  readonly errors: string[] = [];
  readonly problems: string[] = [];
  private readonly options: FleetOptions;
  private readonly living = new Set<Worker>();
  private readonly flushes = new Map<number, () => void>();
  private lives = 0;
  private asked = 0;

  constructor(options: FleetOptions) {
    this.options = options;
  }

  /** A machine keeps its data folder from one life to the next, stale copies and all. */
  start(machine: number): Worker {
    const { folder, workspace, env, ledger } = this.options;
    const name = `machine-${machine}-life-${++this.lives}`;
    const child = fork(resolve("chaos/worker.mjs"), {
      cwd: workspace,
      execArgv: [],
      // Out of the shell's process group, whose end would hang up on a worker that is frozen.
      detached: true,
      stdio: ["ignore", "ignore", "inherit", "ipc"],
      env: {
        ...env,
        REEVE_HOME: join(folder, `machine-${machine}`),
        REEVE_DATABASE_URL: `${env.REEVE_DATABASE_URL}?application_name=${name}`,
      },
    });
    const closed = new Promise((done) => child.once("close", done));
    const ready = new Promise<void>((done) => {
      child.on("message", (message: Message) => {
        if (message.type === "write") ledger.write(message);
        else if (message.type === "flushed") this.flushes.get(message.id)?.();
        else if (message.type === "error") this.errors.push(message.message);
        else done();
      });
    });
    const worker = { name, child, closed, started: Promise.race([ready, closed]) };
    child.once("close", (code, signal) => {
      this.living.delete(worker);
      if (!child.killed || signal !== "SIGKILL") this.problems.push(`${name} ended by itself (${signal ?? code}).`);
    });
    this.living.add(worker);
    this.workers[machine] = worker;
    return worker;
  }

  /** Resolves once every write that has begun is in the ledger, which for a frozen worker is after it wakes. */
  async flush(): Promise<void> {
    const flushOne = async ({ child, started, closed }: Worker): Promise<void> => {
      await started;
      const id = ++this.asked;
      const answered = new Promise<void>((done) => this.flushes.set(id, done));
      // Sending fails only if it has died, and `closed` then answers.
      child.send({ id }, () => {});
      await Promise.race([answered, closed]);
      this.flushes.delete(id);
    };
    await Promise.all([...this.living].map(flushOne));
  }

  async stop(): Promise<void> {
    for (const { child } of this.living) child.kill("SIGKILL");
    await Promise.all([...this.living].map(({ closed }) => closed));
  }
}
