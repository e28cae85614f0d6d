// Times a large board in Chromium against the built server: node bench/console.mjs [ITEMS]
// CHROMIUM names the browser, if it is not `chromium` on the PATH.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";
import { createReeve } from "../dist/index.js";

const COUNT = Number(process.argv[2] ?? 2000);
const OPENINGS = 7;
const FRAMES = 600;
const PIXELS_A_FRAME = 60;
const STATUSES = ["backlog", "backlog", "backlog", "backlog", "todo", "in_progress", "in_review", "done"];

const at = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];

async function fill(home) {
  const reeve = await createReeve({ home, workspace: home });
  await reeve.projects.create({ name: "shop" });
  const item = (_, n) =>
    reeve.items.create({
      project: "shop",
      title: `Item ${n}: ${"round the refunds ".repeat(1 + (n % 4))}`,
      description: "Refunds of half a cent round up. ".repeat(10),
      status: STATUSES[n % STATUSES.length],
      labels: [`area${n % 20}`],
      assignee: "agent:engineer",
    });
  await Promise.all(Array.from({ length: COUNT }, item));
  await reeve.close();
}

async function addressOf(server) {
  let printed = "";
  for await (const chunk of server.stdout) {
    printed += chunk;
    if (printed.trimEnd().endsWith("}")) return JSON.parse(printed);
  }
  throw new Error("The server did not start");
}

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

/** Runs in the page: notes when the frame is drawn in which every column has loaded. */
function watchOpening() {
  window.opened = new Promise((resolve) => {
    const look = () => {
      if (!document.querySelector(".board-card") || document.querySelector(".loading")) requestAnimationFrame(look);
      else setTimeout(() => resolve(performance.now()));
    };
    look();
  });
}

/** Runs in the page: the time between frames while the longest column scrolls. */
async function scroll([frames, pixels]) {
  const column = document.querySelector(".board-cards");
  const gaps = [];
  for (let last = await new Promise(requestAnimationFrame); gaps.length < frames; ) {
    column.scrollTop += pixels;
    const now = await new Promise(requestAnimationFrame);
    gaps.push(now - last);
    last = now;
  }
  return { gaps, reached: Number(column.querySelector("li:last-child").dataset.index) + 1 };
}

async function measure(browser, { url, signInLink }) {
  const context = await browser.newContext({ viewport: { width: 1440, height: 900 } });
  const first = await context.newPage();
  await first.goto(signInLink);
  await first.getByRole("button", { name: "Sign in" }).click();
  await first.waitForURL("**/board");
  await first.close();
  await context.addInitScript(watchOpening);

  const [walls, cpuTimes] = [[], []];
  let tab;
  for (let opening = 0; opening < OPENINGS; opening++) {
    await tab?.page.close();
    tab = await newTab(context);
    await tab.page.goto(`${url}/board`);
    walls.push(await tab.page.evaluate("opened"));
    cpuTimes.push(await tab.cpu());
  }
  const bytes = await tab.page.evaluate(() =>
    performance
      .getEntriesByType("resource")
      .reduce((sum, { name, encodedBodySize }) => sum + (name.endsWith(".js") ? encodedBodySize : 0), 0),
  );
  const before = await tab.cpu();
  const { gaps, reached } = await tab.page.evaluate(scroll, [FRAMES, PIXELS_A_FRAME]);
  const cpuPerFrame = ((await tab.cpu()) - before) / FRAMES;

  console.log(
    `Chromium ${browser.version()}, ${cpus().length} × ${cpus()[0]?.model}, load ${loadavg()[0].toFixed(1)}\n`,
  );
  console.log(`Script for the first load of the board, compressed: ${(bytes / 1000).toFixed(0)} kB`);
  console.log(
    `Opening ${COUNT} items with an empty cache, median of ${OPENINGS}: ${at(walls, 0.5).toFixed(0)} ms,`,
    `with ${at(cpuTimes, 0.5).toFixed(0)} ms of the page's processor time`,
  );
  console.log(
    `Scrolling past ${reached} cards: ${at(gaps, 0.5).toFixed(1)} ms between frames at the median and`,
    `${at(gaps, 0.95).toFixed(1)} ms at the 95th percentile, with ${cpuPerFrame.toFixed(1)} ms of processor time a frame`,
  );
}

const home = mkdtempSync(join(tmpdir(), "reeve-bench-"));
const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });
try {
  await fill(home);
  const bin = fileURLToPath(new URL("../dist/bin.js", import.meta.url));
  const server = spawn(process.execPath, [bin, "serve", "--port", "0", "--json"], {
    cwd: home,
    env: { PATH: process.env.PATH, REEVE_HOME: home },
    stdio: ["ignore", "pipe", "inherit"],
  });
  const ended = once(server, "exit");
  try {
    await measure(browser, await addressOf(server));
  } finally {
    server.kill();
    await ended;
  }
} finally {
  await browser.close();
  rmSync(home, { recursive: true, force: true });
}
