// Sizes, clocks and memory. It reads /proc, so it needs Linux.
import { readdirSync, readFileSync } from "node:fs";

const TICK_MS = 10;

/** BENCH_SCALE=0.02 shrinks every input, to check the benchmarks themselves. */
export const SCALE = Number(process.env.BENCH_SCALE ?? 1);
export const scaled = (size) => Math.max(1, Math.round(size * SCALE));

export const range = (length) => Array.from({ length }, (_, n) => n);
export const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** A time that two processes can compare. */
export const nowMs = () => performance.timeOrigin + performance.now();

function processorTimes(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1).split(" ");
  const [user, system, childUser, childSystem] = fields.slice(11, 15).map(Number);
  return { own: (user + system) * TICK_MS, endedChildren: (childUser + childSystem) * TICK_MS };
}

/** Of all this process's threads, and of the programs that it has run, such as git. */
export function cpuMs() {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000 + processorTimes("self").endedChildren;
}

/** Of another program whose threads last, such as `reeve serve`, and of those that it has run. Finer than a tick. */
export function programCpuMs(pid) {
  if (pid === undefined) return 0;
  const nanoseconds = (thread) => Number(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, "utf8").split(" ")[0]);
  const own = readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + nanoseconds(thread) / 1e6, 0);
  return own + processorTimes(pid).endedChildren;
}

/** Of a Postgres server and all its backends. */
export function serverCpuMs(pid) {
  if (pid === undefined) return 0;
  try {
    const backends = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
    return [pid, ...backends].map(processorTimes).reduce((sum, { own, endedChildren }) => sum + own + endedChildren, 0);
  } catch (error) {
    // A backend that ended meanwhile now counts among the server's ended children.
    if (["ENOENT", "ESRCH"].includes(error.code) && !error.path?.startsWith(`/proc/${pid}/`)) return serverCpuMs(pid);
    throw error;
  }
}

/** Not `maxRSS`, which starts at the size of the parent. */
export const peakMb = () => (/VmHWM:\s+(\d+)/.exec(readFileSync("/proc/self/status", "utf8"))[1] * 1024) / 1e6;

export async function timed(work, serverPid) {
  const [server, cpu, from] = [serverCpuMs(serverPid), cpuMs(), performance.now()];
  const result = await work();
  return { result, ms: performance.now() - from, cpuMs: cpuMs() - cpu, serverCpuMs: serverCpuMs(serverPid) - server };
}

export async function repeat(times, atOnce, work) {
  let left = times;
  const worker = async () => {
    while (left-- > 0) await work();
  };
  await Promise.all(range(atOnce).map(worker));
}

export function expectEqual(what, actual, expected) {
  if (actual !== expected) throw new Error(`${what}: ${JSON.stringify(actual)}, not ${JSON.stringify(expected)}`);
}
