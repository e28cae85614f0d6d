import { existsSync, mkdirSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import axeCore from "axe-core";
import { chromium, type Page } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import type { MemberRole } from "../../src/domain/request.ts";
import { startServer } from "./server.ts";

const chromiumPath = ["chromium", "chromium-browser", "google-chrome"]
  .flatMap((name) => (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name)))
  .find((path) => existsSync(path));

/** For `describe.skipIf(!hasBrowser)`. In CI, a missing browser is a failure. */
export const hasBrowser = chromiumPath !== undefined;
if (!hasBrowser && process.env.CI) throw new Error("Chromium is missing, and CI must run the console's tests");
if (!hasBrowser) console.warn("Skipped the tests that need Chromium: it is not on the PATH.");

const DESKTOP = { width: 1360, height: 860 };
const PHONE = { width: 390, height: 800 };
const PATIENCE_MS = 20_000;

type Setup = NonNullable<Parameters<typeof startServer>[0]> & {
  /** The name of a project on the workspace. With null, the org has none. */
  project?: string | null;
};

/** Serious and critical faults, as lines to read. */
async function faultsOf(page: Page) {
  await page.evaluate(axeCore.source);
  // For a few seconds, React Aria's announcer still names a pending button that has left the page.
  const { violations } = await page.evaluate<axeCore.AxeResults>(
    "axe.run({ exclude: ['[data-live-announcer]'] }, { resultTypes: ['violations'] })",
  );
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html}\n${failureSummary}`));
}

/** With SCREENSHOTS set to a folder, saves the page in light, in dark and at phone width. */
async function photograph(page: Page, name: string) {
  const folder = process.env.SCREENSHOTS;
  if (!folder) return;
  mkdirSync(folder, { recursive: true });
  const size = page.viewportSize() ?? DESKTOP;
  for (const [look, colorScheme, viewport] of [
    ["light", "light", DESKTOP],
    ["dark", "dark", DESKTOP],
    ["phone", "light", PHONE],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewport);
    await page.waitForTimeout(200);
    await page.screenshot({ path: join(folder, `${name}-${look}.png`) });
  }
  await page.setViewportSize(size);
}

/**
 * The real server, and its owner signed in to it in Chromium. `page.goto` takes a path. An uncaught error, a console
 * error or a breach of the content security policy fails the test. CONSOLE_OUT names a build other than dist/console.
 */
export async function openConsole({ project: name = "shop", ...setup }: Setup = {}) {
  const built = process.env.CONSOLE_OUT;
  const server = await startServer({
    ...setup,
    server: { ...(built && { consoleFolder: resolve(built) }), ...setup.server },
  });
  const { reeve: client, url, workspace } = server;
  const project = name === null ? undefined : await client.projects.create({ name, folder: workspace });
  const browser = await chromium.launch({ executablePath: chromiumPath });
  const errors: string[] = [];
  onTestFinished(async () => {
    await browser.close();
    expect(errors).toEqual([]);
  });

  async function enter(code: string, button: string) {
    const context = await browser.newContext({ baseURL: url, viewport: DESKTOP, reducedMotion: "reduce" });
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    page.on("pageerror", (error) => errors.push(error.stack ?? error.message));
    page.on("console", (message) => {
      // Chromium logs each refused or dropped request, and tests make those on purpose.
      if (message.type() === "error" && !message.text().startsWith("Failed to load resource"))
        errors.push(message.text());
    });
    await page.goto(`/sign-in#${code}`);
    await page.getByRole("button", { name: button }).click();
    await page.waitForURL(/\/(board|start)$/);
    return page;
  }

  /** A new member, in a browser profile of their own. */
  async function signInAs(role: MemberRole, member = `a-${role}`) {
    return enter((await client.invites.create({ name: member, role })).code, `Join as ${role}`);
  }

  const page = await enter((await client.account.link()).code, "Sign in");
  return {
    ...server,
    page,
    client,
    project,
    signInAs,
    axe: async (on = page) => expect(await faultsOf(on)).toEqual([]),
    screenshot: (title: string, on = page) => photograph(on, title),
  };
}
