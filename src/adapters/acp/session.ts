import { mkdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import {
  type AgentCapabilities,
  type ClientContext,
  client,
  type NewSessionRequest,
  PROTOCOL_VERSION,
  RequestError,
  type SessionModeState,
} from "@agentclientprotocol/sdk";
import { ReeveError } from "../../domain/errors.ts";
import type { OutsideSession, OutsideStart } from "../../domain/ports/outside-agents.ts";
import type { ProgramSandbox } from "../../domain/ports/sandbox.ts";
import { statOf } from "../sandbox/host.ts";
import { Activity } from "./activity.ts";
import { briefly, connect, needsLogin } from "./connection.ts";
import type { InstalledProgram, Login } from "./programs.ts";

const START_TIMEOUT_MS = 120_000;
/** How long an agent has to wind up a cancelled turn, so that its session can be taken up again. */
const CANCEL_GRACE_MS = 400;

/** What a later process needs to take a conversation up. It lies where the agent cannot see it. */
interface Bookmark {
  program: string;
  sessionId: string;
  heard: number;
  usd: number;
}

interface Opened {
  sessionId: string;
  modes?: SessionModeState | null;
}

/** Undefined if the agent cannot take the session up, or no longer knows it. It is then told what went before. */
async function takeUp(
  agent: ClientContext,
  { loadSession, sessionCapabilities }: AgentCapabilities,
  request: NewSessionRequest & { sessionId: string },
): Promise<Opened | undefined> {
  try {
    const { sessionId } = request;
    if (sessionCapabilities?.resume) return { ...(await agent.request("session/resume", request)), sessionId };
    return loadSession ? { ...(await agent.request("session/load", request)), sessionId } : undefined;
  } catch (error) {
    if (error instanceof RequestError) return undefined;
    throw error;
  }
}

async function handshake(
  agent: ClientContext,
  { name, authMethod, mode, sessionMeta }: InstalledProgram,
  { cwd, hasLogin, earlier }: { cwd: string; hasLogin: boolean; earlier: string | undefined },
): Promise<string> {
  // It gets no file or terminal service: it has the files, in its own sandbox.
  const hello = await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
  if (hello.protocolVersion !== PROTOCOL_VERSION) {
    const versions = `version ${hello.protocolVersion} of the Agent Client Protocol, and Reeve speaks ${PROTOCOL_VERSION}`;
    throw new ReeveError("failed", `${name} speaks ${versions}.`);
  }
  const request = { cwd, mcpServers: [], _meta: sessionMeta };
  const open = async (): Promise<Opened> =>
    (earlier !== undefined &&
      (await takeUp(agent, hello.agentCapabilities ?? {}, { ...request, sessionId: earlier }))) ||
    agent.request("session/new", request);
  const { sessionId, modes } = await open().catch(async (error: unknown) => {
    if (!needsLogin(error) || !authMethod || !hasLogin) throw error;
    await agent.request("authenticate", { methodId: authMethod });
    return open();
  });
  if (mode && modes && modes.currentModeId !== mode)
    await agent.request("session/set_mode", { sessionId, modeId: mode });
  return sessionId;
}

/** Starts an agent, and takes up the conversation that `stateDir` holds or begins one. */
export async function openSession(
  sandbox: ProgramSandbox,
  program: InstalledProgram,
  login: Login,
  { runId, view, stateDir, signal }: OutsideStart,
  onClosed: () => void,
): Promise<OutsideSession> {
  const { name, path, command, hosts = [], state = [], show = [], hide = [] } = program;
  const bookmarkFile = join(stateDir, "session.json");
  await mkdir(stateDir, { recursive: true, mode: 0o700 });
  const found: Bookmark | undefined = statOf(bookmarkFile) && JSON.parse(await readFile(bookmarkFile, "utf8"));
  const earlier = found?.program === name ? found : undefined;

  const activity = new Activity(name, view.cwd, earlier?.usd ?? 0);
  let turn: Promise<void> | undefined;
  // Outside a turn, updates are a loaded session's history, which the journal has.
  const app = client({ name: "reeve" })
    .onRequest("session/request_permission", async ({ params }) => {
      // The updates that were sent before it pass through more of the library's handlers.
      await nextTurn();
      return turn ? activity.ask(params) : { outcome: { outcome: "cancelled" } };
    })
    .onNotification("session/update", ({ params }) => void (turn && activity.take(params.update)));

  signal.throwIfAborted();
  const { agent, gone, explain, stop } = await connect(sandbox, program, app, {
    runId,
    command: [path, ...command.slice(1)],
    view,
    env: { ...program.env, ...login.variables },
    shown: show,
    hidden: hide,
    login: login.files,
    kept: state.map((at, index) => ({ from: join(stateDir, `${name}-${index}`), at })),
    hosts: () => [...hosts, ...activity.hosts],
  });

  const limit = AbortSignal.timeout(START_TIMEOUT_MS);
  const giveUp = (): void => void stop();
  for (const each of [signal, limit]) each.addEventListener("abort", giveUp);
  let sessionId: string;
  try {
    signal.throwIfAborted();
    const hasLogin = login.files.length + Object.keys(login.variables).length > 0;
    sessionId = await handshake(agent, program, { cwd: view.cwd, hasLogin, earlier: earlier?.sessionId });
  } catch (error) {
    const slow = `${name} did not open a session in ${START_TIMEOUT_MS / 1000} seconds. Does \`${command.join(" ")}\` speak ACP?`;
    const failure = limit.aborted ? new ReeveError("failed", slow) : await explain(error);
    await stop();
    throw failure;
  } finally {
    for (const each of [signal, limit]) each.removeEventListener("abort", giveUp);
  }
  void gone.then((why) => nextTurn().then(() => activity.fail(why)));

  let heard = sessionId === earlier?.sessionId ? earlier.heard : 0;
  if (heard === 0) activity.totalUsd = 0;
  async function keepBookmark(): Promise<void> {
    const bookmark: Bookmark = { program: name, sessionId, heard, usd: activity.totalUsd };
    await writeFile(`${bookmarkFile}.new`, JSON.stringify(bookmark));
    await rename(`${bookmarkFile}.new`, bookmarkFile);
  }

  async function close(): Promise<void> {
    const cancelling = turn && [agent.notify("session/cancel", { sessionId }), turn];
    activity.fail(new ReeveError("failed", `${name} was stopped.`));
    if (cancelling) await briefly(Promise.allSettled(cancelling), CANCEL_GRACE_MS);
    await stop();
    onClosed();
  }

  let closed: Promise<void> | undefined;
  return {
    get heard() {
      return heard;
    },
    async prompt(text, nowHeard) {
      heard = nowHeard;
      turn = agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] }).then(
        async (response) => {
          await nextTurn();
          turn = undefined;
          activity.end(response);
        },
        async (error: unknown) => activity.fail(await explain(error)),
      );
    },
    async next(onText) {
      const step = await activity.next(onText);
      // Only an agent that has answered is known to have heard.
      await keepBookmark();
      return step;
    },
    close: () => (closed ??= close()),
  };
}
