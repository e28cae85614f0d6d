import { once } from "node:events";
import { createServer, type Server } from "node:http";
import { json } from "node:stream/consumers";
import type { Reeve } from "../src/index.ts";

export interface Step {
  tool: string;
  params: Record<string, string>;
}

/** A graph's steps are granted by its plan. An agent has no plan, so each of its steps asks. */
export interface Job {
  number: number;
  kind: "graph" | "agent";
  steps: Step[];
  runId?: string;
}

export const NOTES = { path: "notes.txt", content: "start\nend\n" };

/** Mulberry32. */
export function seeded(seed: number): () => number {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

/** Three in ten are agents, and one in seven edits a file. An edit adds a line, so a lost or repeated one shows. */
export function makeJobs(count: number, random: () => number): Job[] {
  return Array.from({ length: count }, (_, number) => {
    const kind = number % 10 < 3 ? "agent" : "graph";
    const steps = Array.from({ length: kind === "agent" ? 2 : 2 + Math.floor(random() * 3) }, (_, at): Step[] => {
      const entry = `${number}.${at}`;
      const write = { tool: random() < 0.6 ? "send" : "put", params: { entry } };
      const edit = { tool: "edit_file", params: { path: NOTES.path, old_text: "end", new_text: `${entry}\nend` } };
      return number % 7 === 0 && at < 2 ? [edit, write] : [write];
    });
    return { number, kind, steps: steps.flat() };
  });
}

export const editsFiles = ({ steps }: Job): boolean => steps.some(({ tool }) => tool === "edit_file");

export async function startJob(reeve: Reeve, job: Job): Promise<string> {
  const task = `Carry out job number ${job.number}`;
  if (job.kind === "agent") return (await reeve.runs.start({ task })).id;
  // Edits go in order. Other graphs fan out from their first step.
  const tasks = job.steps.map((step, at) => ({
    id: `s${at}`,
    ...step,
    dependencies: at === 0 ? [] : [`s${editsFiles(job) ? at - 1 : 0}`],
  }));
  const plan = await reeve.plans.create({ plan: { summary: task, tasks } });
  return (await reeve.plans.approve({ id: plan.id, start: true })).id;
}

interface Chat {
  messages: { role: string; content: string | null }[];
}

function replyTo({ messages }: Chat, jobs: readonly Job[]): object {
  const number = /job number (\d+)/.exec(messages.find(({ role }) => role === "user")?.content ?? "")?.[1];
  const turn = messages.filter(({ role }) => role === "assistant").length;
  const step = jobs[Number(number)]?.steps[turn];
  if (!step) return { delta: { content: "Done." }, finish_reason: "stop" };
  const called = { name: step.tool, arguments: JSON.stringify(step.params) };
  const call = { index: 0, id: `call_${turn}`, type: "function", function: called };
  return { delta: { tool_calls: [call] }, finish_reason: "tool_calls" };
}

/** An OpenAI-style server on loopback that gives an agent its job's next step. */
export async function startModel(jobs: readonly Job[]): Promise<Server> {
  const server = createServer((request, response) => {
    const answer = (chat: unknown): void => {
      const usage = { prompt_tokens: 10, completion_tokens: 5 };
      const chunk = { id: "chat", choices: [{ index: 0, ...replyTo(chat as Chat, jobs) }], usage };
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
    };
    // A worker may be killed while it sends.
    json(request).then(answer, () => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}
