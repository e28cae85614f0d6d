import { setTimeout as sleep } from "node:timers/promises";
import { type ClientApp, type ClientContext, ndJsonStream, RequestError } from "@agentclientprotocol/sdk";
import { messageOf, ReeveError } from "../../domain/errors.ts";
import type { ProgramRequest, ProgramSandbox } from "../../domain/ports/sandbox.ts";
import { excerpt } from "../../domain/text.ts";
import type { InstalledProgram } from "./programs.ts";

/** How long an agent has to exit by itself once its input is closed. */
const EXIT_GRACE_MS = 500;
const MAX_BLOCKED_HOSTS = 5;
const AUTH_REQUIRED = RequestError.authRequired().code;

export interface Connection {
  agent: ClientContext;
  /** Why it is gone. Resolves once all of its processes have ended. */
  gone: Promise<ReeveError>;
  /** Turns the failure of a request into words for a person. */
  explain(error: unknown): Promise<ReeveError>;
  stop(): Promise<void>;
}

export function needsLogin(error: unknown): boolean {
  return error instanceof RequestError && error.code === AUTH_REQUIRED;
}

export function briefly(work: Promise<unknown>, ms: number): Promise<unknown> {
  return Promise.race([work, sleep(ms, undefined, { ref: false })]);
}

/** Starts the program in the sandbox, with `app` at the other end of its input and output. */
export async function connect(
  sandbox: ProgramSandbox,
  { name, signIn }: InstalledProgram,
  app: ClientApp,
  request: Omit<ProgramRequest, "onStart" | "onBlocked" | "signal">,
): Promise<Connection> {
  const killer = new AbortController();
  const blocked = new Set<string>();
  const failure = (message: string): ReeveError => {
    const advice = `\nIt could not reach ${[...blocked].join(", ")}. Its provider belongs in outsideAgents.${name}.hosts.`;
    return new ReeveError("failed", message + (blocked.size > 0 ? advice : ""));
  };

  let onStart: ProgramRequest["onStart"] = () => {};
  const started = new Promise<Parameters<typeof onStart>>((resolve) => {
    onStart = (...streams) => resolve(streams);
  });
  const onBlocked = (host: string): void => void (blocked.size < MAX_BLOCKED_HOSTS && blocked.add(host));
  const gone = sandbox.serve({ ...request, onStart, onBlocked, signal: killer.signal }).then(
    ({ exitCode, output }) => failure(`${name} exited with code ${exitCode}. ${excerpt(output.trim(), 1500)}`.trim()),
    (error: unknown) => failure(killer.signal.aborted ? `${name} was stopped.` : `${name} failed. ${messageOf(error)}`),
  );
  const streams = await Promise.race([started, gone]);
  if (streams instanceof ReeveError) throw streams;
  const [input, output] = streams;
  const connection = app.connect(ndJsonStream(input, output));

  return {
    agent: connection.agent,
    gone,
    async explain(error) {
      if (error instanceof ReeveError) return error;
      if (needsLogin(error)) {
        const fix = signIn ? `Sign in with: ${signIn}` : `Name its login in outsideAgents.${name}.`;
        return failure(`${name} is not signed in, or its login has expired (${messageOf(error)}). ${fix}`);
      }
      // A connection that broke says less than the exit which broke it.
      const exit = connection.signal.aborted && (await briefly(gone, 2 * EXIT_GRACE_MS));
      if (exit instanceof ReeveError) return exit;
      const data = error instanceof RequestError && error.data ? ` ${JSON.stringify(error.data)}` : "";
      return failure(`${name} failed: ${excerpt(messageOf(error) + data, 1500)}`);
    },
    async stop() {
      // Closing fails if it has gone or is being written to. The kill below covers both.
      await briefly(Promise.allSettled([input.close(), gone]), EXIT_GRACE_MS);
      killer.abort();
      connection.close();
      await gone;
    },
  };
}
