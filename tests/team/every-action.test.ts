import { readdirSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { z } from "zod";
import { ReeveError } from "../../src/domain/errors.ts";
import type { Principal } from "../../src/domain/request.ts";
import { type Action, action, invoke } from "../../src/services/actions/action.ts";
import { actions } from "../../src/services/catalogue.ts";
import { asAgent } from "../../src/services/identity/authenticate.ts";
import { git } from "../support/scratch.ts";
import { MARKS, openMarkedOrg } from "./marked-org.ts";
import { rowsIn } from "./team.ts";

type Org = Awaited<ReturnType<typeof openMarkedOrg>>;
type Input = Record<string, unknown>;

const TIMEOUT_MS = 240_000;
const LEADS = ["id", "task", "text", "tool", "kind", "from", "base64"];
const QUIET_MS = 50;

const declared = Object.entries(actions).flatMap(([group, verbs]) =>
  Object.entries(verbs).map(([verb, each]) => [`${group}.${verb}`, each] as const),
);

/** Each mix of the required inputs' values: alone, with each optional input, and with that and a project. */
function inputsFor(name: string, { input, local }: Action, values: Org["values"]): Input[] {
  const [group] = name.split(".");
  let required: Input[] = [{}];
  const optional: Input[] = [];
  for (const [key, schema] of Object.entries<z.ZodType>(input.shape)) {
    const known = values[`${name}.${key}`] ?? values[`${group}.${key}`] ?? values[key] ?? [];
    const choices = known.filter((value) => schema.safeParse(value).success).map((value) => ({ [key]: value }));
    const needed = !schema.safeParse(undefined).success;
    if (choices.length === 0 && (needed || key === "id" || (local !== true && local?.includes(key))))
      throw new Error(`Give marked-org.ts a value for "${key}" of ${name}.`);
    if (needed) required = required.flatMap((base) => choices.map((choice) => ({ ...base, ...choice })));
    else optional.push(...choices);
  }
  // Some optional inputs mean something only together, such as a task and a project.
  const leads = optional.filter((each) => LEADS.some((key) => key in each));
  const extras = [{}, ...optional, ...leads.flatMap((lead) => optional.map((other) => ({ ...lead, ...other })))];
  const all = required.flatMap((base) => extras.map((extra) => ({ ...base, ...extra })));
  return [...new Map(all.map((each) => [JSON.stringify(each), each])).values()];
}

/** A stream may never end, so it is read until it falls quiet. */
async function backlogOf(stream: AsyncGenerator) {
  const parts = [];
  for (;;) {
    const next = await Promise.race([stream.next(), setTimeout(QUIET_MS)]);
    if (!next || next.done) break;
    parts.push(next.value);
  }
  await stream.return(undefined);
  return parts;
}

async function answerTo(org: Org, principal: Principal, name: string, each: Action, input: Input) {
  try {
    const result = await invoke({ ...org.services, principal, surface: "rest" }, name, each, input);
    const streams = typeof result === "object" && result !== null && Symbol.asyncIterator in result;
    const text = JSON.stringify(streams ? await backlogOf(result as AsyncGenerator) : result, (key, value) =>
      key === "base64" ? Buffer.from(value, "base64").toString() : value,
    );
    return { code: "ok", text };
  } catch (error) {
    if (!(error instanceof ReeveError)) throw new Error(`${name} ${JSON.stringify(input)} crashed`, { cause: error });
    return { code: error.code, text: error.message };
  }
}

interface Expectation {
  hidden: string[];
  /** Which actions to call. Unset, all. */
  only?(each: Action): boolean;
  /** Whether a row that came or went is the caller's own affair. */
  own?(row: string, isNew: boolean): boolean;
}

async function callEverything(org: Org, principal: Principal, { hidden, only, own }: Expectation) {
  const files = () => [git(org.workspace, "status", "--short"), git(org.workspace, "branch"), readdirSync(org.outside)];
  const before = { rows: new Set(rowsIn(org.home)), files: files(), posts: org.ours.requests.length };
  const answers = [];
  org.prompts.length = 0;
  for (const [name, each] of declared.filter(([, candidate]) => only?.(candidate) ?? true)) {
    for (const input of inputsFor(name, each, org.values))
      answers.push({ name, scope: each.scope, input, ...(await answerTo(org, principal, name, each, input)) });
  }
  const unseen = [...hidden, ...org.secrets, org.home];
  const leaks = answers.flatMap(({ name, input, text }) =>
    unseen.filter((mark) => text?.includes(mark)).map((mark) => `${name} ${JSON.stringify(input)} shows ${mark}`),
  );
  expect.soft(leaks).toEqual([]);
  expect
    .soft(unseen.filter((mark) => mark !== org.home && org.prompts.some((text) => text.includes(mark))))
    .toEqual([]);

  const after = new Set(rowsIn(org.home));
  const refusal = new RegExp(`^(streams|events|signatures) audit_${principal.orgId} `);
  const changed = [
    ...[...after].filter((row) => !before.rows.has(row) && !own?.(row, true)),
    ...[...before.rows].filter((row) => !after.has(row) && !own?.(row, false)),
  ];
  expect.soft(changed.filter((row) => !refusal.test(row)).map((row) => row.slice(0, 250))).toEqual([]);
  expect(files()).toEqual(before.files);
  expect(org.ours.requests).toHaveLength(before.posts);
  return answers;
}

/** By now the caller has webhooks of their own. The first is there to show that the work's news has gone out. */
async function expectToHearNothing(org: Org) {
  await org.host.webhooks.create({ url: org.ours.url, events: ["run.completed"], project: org.project.id });
  const heard = org.ours.requests.length;
  const { id } = await org.work();
  await org.ours.got(heard + 1);
  await setTimeout(QUIET_MS);
  expect(org.theirs.requests.filter(({ body }) => body.includes(id) || body.includes(MARKS.project))).toEqual([]);
}

const succeeded = (answers: { name: string; code: string }[]) =>
  answers.filter(({ code }) => code === "ok").map(({ name }) => name);

test("an action that no input can be built for fails these tests", () => {
  const added = action({ summary: "", input: { widget: z.string() }, scope: "read", handle: async () => null });
  expect(() => inputsFor("widgets.show", added, {})).toThrow(/widget/);
});

test("a viewer changes nothing, and the same inputs do reach the marked data", { timeout: TIMEOUT_MS }, async () => {
  const org = await openMarkedOrg();
  const answers = await callEverything(org, (await org.join("viewer", "viewer")).principal, { hidden: [MARKS.host] });
  const reached = answers.filter(({ text }) => text?.includes(MARKS.project)).map(({ name }) => name.split(".")[0]);
  const kinds = [
    "plans",
    "runs",
    "inbox",
    "audit",
    "policy",
    "memory",
    "behaviors",
    "agents",
    "items",
    "projects",
    "chat",
    "attachments",
    "schedules",
    "triggers",
  ];
  expect([...new Set(reached)]).toEqual(expect.arrayContaining(kinds));
});

test("an admin sees nothing private", { timeout: TIMEOUT_MS }, async () => {
  const org = await openMarkedOrg();
  const { principal } = await org.join("admin", "admin");
  await callEverything(org, principal, { hidden: [MARKS.host], only: ({ scope }) => scope === "read" });
});

test("every id that the outsiders are refused is one that its owner can use", { timeout: TIMEOUT_MS }, async () => {
  const org = await openMarkedOrg();
  const ends = ([name]: (typeof declared)[number]) =>
    Number(/\.(delete|remove|forget|archive|revoke|leave)$/.test(name));
  const missed = [];
  for (const [name, each] of declared.toSorted((a, b) => ends(a) - ends(b))) {
    if (!each.input.shape.id || each.local === true) continue;
    // Only the required inputs: the owner could write files with the others.
    const inputs = inputsFor(name, each, org.values).filter((input) =>
      Object.keys(input).every((key) => key === "id" || !each.input.shape[key].safeParse(undefined).success),
    );
    let reached = false;
    for (const input of inputs.filter(({ id }) => id !== undefined))
      reached ||= !/^There is no /.test(
        (await answerTo(org, org.services.localPrincipal, name, each, input)).text ?? "",
      );
    if (!reached) missed.push(name);
  }
  expect(missed).toEqual([]);
});

test("another org's owner sees and changes nothing of this one", { timeout: TIMEOUT_MS }, async () => {
  const org = await openMarkedOrg();
  const outsider = await org.otherOwner();
  const { orgId } = outsider.principal;
  await outsider.projects.create({ name: "theirs" });
  const answers = await callEverything(org, outsider.principal, {
    hidden: [...Object.values(MARKS), org.ours.url],
    own: (row, isNew) => row.includes(orgId) || (isNew && !row.includes(" local |") && !row.startsWith("signals")),
  });
  expect(succeeded(answers)).toEqual(expect.arrayContaining(["webhooks.create", "items.import"]));
  await expectToHearNothing(org);
});

test("a member of another project sees and changes nothing of this one", { timeout: TIMEOUT_MS }, async () => {
  const org = await openMarkedOrg();
  const member = await org.join("limited", "member", [org.spare.id]);
  const answers = await callEverything(org, member.principal, {
    hidden: [MARKS.project, MARKS.host, org.ours.url],
    own(row, isNew) {
      // A stream of no project is a change to the whole org, unless it is of the member's own token, link, chat or webhook.
      const orgWide = /^streams (?!token_|link_|chat_|webhook_)\S+ \| local \| {2}\|/.test(row);
      const elsewhere =
        orgWide || row.includes(" public |") || row.includes(` ${org.project.id} |`) || row.startsWith("signals");
      return row.includes(org.spare.id) || row.startsWith("search_shelves") || (isNew && !elsewhere);
    },
  });
  expect(succeeded(answers)).toEqual(
    expect.arrayContaining(["webhooks.create", "schedules.create", "triggers.create", "items.import"]),
  );
  await expectToHearNothing(org);
});

test("the owner's agent decides nothing, and reaches nothing on the host", { timeout: TIMEOUT_MS }, async () => {
  const org = await openMarkedOrg();
  const agent = asAgent((await org.join("second owner", "owner")).principal);
  const hidden = [MARKS.host];
  const answers = await callEverything(org, agent, { hidden, only: ({ scope }) => scope !== "work" });
  expect(answers.filter(({ scope, code }) => scope !== "read" && code !== "denied")).toEqual([]);
  await callEverything(org, agent, {
    hidden,
    only: ({ scope }) => scope === "work",
    own: (row) => !/^(credentials|members|policies|agents) |:approve \||:publish \||inbox:decide/.test(row),
  });
});
