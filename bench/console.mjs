// Times a large board and a long run's page in Chromium against the built server: node bench/console.mjs
// CHROMIUM names the browser, if it is not `chromium` on the PATH.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { figure, printMachine, printTable } from "./harness.mjs";
import { median, range, scaled } from "./meter.mjs";
import { GROWTH, growthOf } from "./wide-growth.mjs";
import { hasStatus, parsing, RECORDS_A_TASK } from "./wide-parts.mjs";
import { serve, surfaces } from "./wide-surfaces.mjs";

const OPENINGS = 3;
const FRAMES = 180;
const PIXELS_A_FRAME = 60;
const STATUSES = ["backlog", "backlog", "backlog", "backlog", "todo", "in_progress", "in_review", "done"];

/** `fill` gives the page's address. The page is open once `ready` matches and `events` have come, and `list` is what scrolls. */
const PAGES = [
  {
    title: "A board",
    size: 2000,
    unit: "items",
    list: ".board-cards",
    async fill(call, count) {
      const item = (n) =>
        call("items create", {
          title: `Item ${n}: ${"round the refunds ".repeat(1 + (n % 4))}`,
          description: "Refunds of half a cent round up. ".repeat(10),
          status: STATUSES[n % STATUSES.length],
          labels: [`area${n % 20}`],
          assignee: "agent:engineer",
        });
      await Promise.all(range(count).map(item));
      return { path: "/board", ready: ".board-card" };
    },
  },
  {
    title: "A run",
    size: 5000,
    unit: "events",
    list: ".timeline",
    async fill(call, events) {
      const chained = (n) => ({ ...parsing(n), dependencies: n % 10 > 0 ? [`t${n - 1}`] : [] });
      const tasks = range(Math.ceil(events / RECORDS_A_TASK)).map(chained);
      const plan = await call("plans create", { plan: { summary: "Benchmark", tasks } });
      const run = await call("plans approve", { id: plan.id, start: true });
      hasStatus("completed")(run);
      const { length } = await call("runs events", { id: run.id });
      return { path: `/runs/${run.id}`, ready: ".timeline [data-index]", events: length };
    },
  },
];

/** A new tab with an empty cache, and the processor time that its main thread has used. */
async function newTab(context) {
  const page = await context.newPage();
  const devtools = await context.newCDPSession(page);
  await devtools.send("Network.clearBrowserCache");
  await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
  const cpu = async () =>
    (await devtools.send("Performance.getMetrics")).metrics.find(({ name }) => name === "TaskDuration").value * 1000;
  return { page, cpu };
}

/** Runs in the page: notes when the frame is drawn in which all of it has loaded, with so many streamed events. */
function watchOpening({ ready, events = 0 }) {
  let streamed = 0;
  window.EventSource = class extends EventSource {
    constructor(...args) {
      super(...args);
      this.addEventListener("message", () => streamed++);
    }
  };
  const isOpen = () => document.querySelector(ready) && !document.querySelector(".loading") && streamed >= events;
  window.opened = new Promise((resolve, reject) => {
    setTimeout(
      () => reject(new Error(`${location.pathname} did not open. ${streamed} of ${events} events came.`)),
      30_000,
    );
    const done = () => setTimeout(() => resolve(performance.now()));
    // The console gathers streamed events for 40 ms before it draws them.
    const onceDrawn = () => (events > 0 ? setTimeout(requestAnimationFrame, 40, done) : done());
    const look = () => (isOpen() ? onceDrawn() : requestAnimationFrame(look));
    look();
  });
}

/** Runs in the page: the time between frames while a list scrolls, turning at its ends. */
async function scroll([selector, frames, pixels]) {
  const list = document.querySelector(selector);
  const gaps = [];
  let step = pixels;
  for (let last = await new Promise(requestAnimationFrame); gaps.length < frames; ) {
    const from = list.scrollTop;
    list.scrollTop += step;
    if (list.scrollTop === from) step = -step;
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - last);
    last = now;
  }
  return gaps;
}

/** Runs in the page. */
function scriptBytes() {
  const scripts = performance.getEntriesByType("resource").filter(({ name }) => name.endsWith(".js"));
  return scripts.reduce((sum, { encodedBodySize }) => sum + encodedBodySize, 0);
}

async function measure(context, { url, signInLink }, { path, ...awaited }, list) {
  const first = await context.newPage();
  await first.goto(signInLink);
  await first.getByRole("button", { name: "Sign in" }).click();
  await first.getByRole("navigation").first().waitFor();
  await first.close();
  await context.addInitScript(watchOpening, awaited);

  const [walls, cpuTimes] = [[], []];
  let tab;
  for (const _ of range(OPENINGS)) {
    await tab?.page.close();
    tab = await newTab(context);
    await tab.page.goto(`${url}${path}`);
    walls.push(await tab.page.evaluate("opened"));
    cpuTimes.push(await tab.cpu());
  }
  const before = await tab.cpu();
  const gaps = await tab.page.evaluate(scroll, [list, FRAMES, PIXELS_A_FRAME]);
  return {
    "Opening with an empty cache, ms": median(walls),
    "The page's processor time for that, ms": median(cpuTimes),
    "Between frames while scrolling, 95th percentile, ms": gaps.toSorted((a, b) => a - b)[Math.floor(FRAMES * 0.95)],
    "The page's processor time a frame, ms": ((await tab.cpu()) - before) / FRAMES,
    "Script loaded, compressed, kB": (await tab.page.evaluate(scriptBytes)) / 1000,
  };
}

async function timePage({ fill, list }, size) {
  const home = mkdtempSync(join(scratch, "home-"));
  const workspace = mkdtempSync(join(scratch, "work-"));
  const place = { home, workspace, env: { PATH: process.env.PATH, REEVE_HOME: home } };
  const { call, close } = await surfaces.library(place);
  await call("projects create", { name: "shop", folder: workspace });
  const filled = await fill(call, size).finally(close);
  const server = await serve(place);
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 } });
  try {
    return await measure(context, server, filled, list);
  } finally {
    await context.close();
    await server.close();
  }
}

const scratch = mkdtempSync(join(tmpdir(), "reeve-bench-"));
const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
try {
  printMachine(`Chromium ${browser.version()}. Openings are medians of ${OPENINGS}.`);
  const heads = [];
  const columns = [];
  for (const page of PAGES) {
    const size = scaled(page.size / GROWTH);
    heads.push(`${page.title}, ${figure(size)} → ${figure(size * GROWTH)} ${page.unit}`);
    columns.push([await timePage(page, size), await timePage(page, size * GROWTH)]);
  }
  const row = (title) => [title, ...columns.map(([small, large]) => growthOf(small[title], large[title]))];
  printTable(["Measure", ...heads], Object.keys(columns[0][0]).map(row));
} finally {
  await browser.close();
  rmSync(scratch, { recursive: true, force: true });
}
