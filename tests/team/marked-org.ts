import { join } from "node:path";
import { call, probe } from "../support/reeve.ts";
import { scratchFolder, scratchRepository } from "../support/scratch.ts";
import { receiver } from "../webhooks/support.ts";
import { openTeam } from "./team.ts";

/** Text of one project, of the whole org, and of the machine or one person alone. No input holds any of them. */
export const MARKS = { project: "projectmark", org: "orgmark", host: "hostmark" };

const NEW_YEAR = "0 0 1 1 *";
const ORG_POLICY = `deny:\n  - ${MARKS.org}\n`;

/** An org with something of every kind, all of it marked, and a second project that has nothing. */
export async function openMarkedOrg() {
  const said = `note ${MARKS.project}`;
  const { tool, task, failing } = probe("post");
  const prompts: string[] = [];
  // The org's own webhooks post to the first, and those that a caller makes to the second.
  const [ours, theirs] = [await receiver(), await receiver()];
  const team = await openTeam({
    workspace: scratchRepository({ "a.txt": said, "AGENTS.md": said }),
    home: scratchFolder({
      "config.yaml": JSON.stringify({
        mcpServers: { [MARKS.org]: { command: join(scratchFolder(), "absent") } },
        webhooks: { privateHosts: [new URL(theirs.url).host] },
      }),
    }),
    tools: [tool],
    script({ system, messages }) {
      const text = JSON.stringify([system, messages]);
      prompts.push(text);
      return messages.length === 1 && text.includes("Post it:") ? call("post", { key: said }) : "Done.";
    },
  });
  const { host, workspace } = team;
  const project = await host.projects.create({ name: MARKS.project, key: "SHOP", folder: workspace });
  const spare = await host.projects.create({ name: "spare", folder: scratchRepository({ "a.txt": "one\n" }) });
  const finish = async (started: Promise<{ id: string }>) => host.runs.wait({ id: (await started).id });
  const draft = (...tasks: { id: string; tool: string; params: Record<string, string> }[]) =>
    host.plans.create({ plan: { summary: said, tasks } });

  const item = await host.items.create({ title: said, description: said, labels: [MARKS.project] });
  const blocker = await host.items.create({ title: said });
  await host.items.comment({ id: item.id, text: said });
  const write = { id: "write", tool: "write_file", params: { path: "b.txt", content: said } };
  const plan = await draft(write);
  const completed = await finish(host.plans.approve({ id: (await draft(write)).id, start: true }));
  failing.add("broken");
  const failed = await finish(host.plans.approve({ id: (await draft(task("broken"))).id, start: true }));
  const waiting = await finish(host.runs.start({ task: `Post it: ${said}` }));
  const memory = await host.memory.add({ text: said, source: "file:a.txt" });
  await host.memory.add({ text: `note ${MARKS.org}`, partition: "public" });
  const behave = (name: string, text: string, org: boolean, approve: boolean) =>
    host.behaviors.create({ name, description: text, instruction: text, org, approve });
  const behaviors = [
    await behave("habit", said, false, true),
    await behave("custom", `note ${MARKS.org}`, true, true),
    await behave("proposal", `note ${MARKS.org}`, true, false),
  ];
  const hire = (name: string, text: string, visibility: "project" | "org" | "private") =>
    host.agents.create({ name, description: text, prompt: text, visibility, publish: true });
  const agents = [
    await hire("helper", said, "project"),
    await hire("shared", `note ${MARKS.org}`, "org"),
    await hire("own", `note ${MARKS.host}`, "private"),
  ];
  await hire(MARKS.host, "note", "private");
  const rerun = await draft(write);
  const schedules = [
    await host.schedules.create({ cron: NEW_YEAR, task: said, name: said }),
    await host.schedules.create({ cron: NEW_YEAR, plan: rerun.id }),
  ] as const;
  const triggers = [
    await host.triggers.create({ task: said, name: said }),
    await host.triggers.create({ plan: rerun.id }),
  ] as const;
  await host.schedules.approve({ id: schedules[1].id });
  await host.triggers.approve({ id: triggers[1].id });
  await finish(host.schedules.fire({ id: schedules[1].id }));
  const hook = (to?: string) =>
    host.webhooks.create({ url: `${ours.url}/${MARKS.host}`, events: ["run.paused"], project: to });
  const webhooks = [await hook(project.id), await hook()] as const;
  const delivery = await host.webhooks.test({ id: webhooks[0].id });
  await host.policy.set({ layer: "project", text: `deny:\n  - ${MARKS.project}\n` });
  await host.policy.set({ layer: "org", text: ORG_POLICY });
  const token = await host.tokens.create({ name: MARKS.org });
  const invite = await host.invites.create({ name: MARKS.org });
  await team.signIn((await host.invites.create({ name: "colleague" })).code);

  const room = await host.chat.open({ kind: "project" });
  const group = await host.chat.open({ kind: "group", title: MARKS.host, members: ["colleague"] });
  const alone = await host.chat.open();
  const attach = (text: string, holder: object) =>
    host.attachments.add({ name: `${text}.txt`, base64: btoa(text), ...holder });
  const attachments = [
    await attach(MARKS.project, { item: item.id }),
    await attach(MARKS.host, { conversation: group.id }),
  ];
  await host.chat.send({ id: room.id, text: `/ask what about ${said}?` });
  for (const { id } of [group, alone]) await host.chat.send({ id, text: `/ask what about ${MARKS.host}?` });
  const proposed = await host.chat.send({ id: room.id, text: "/agent archive helper" });
  const approvals = JSON.stringify(proposed).match(/approval_\w{12}/) ?? [];

  const outside = scratchFolder({
    "plan.yaml": MARKS.host,
    "SKILL.md": `---\nname: outside\ndescription: ${MARKS.host}\n---\n${MARKS.host}\n`,
  });
  const backlog = JSON.stringify(await host.items.export());
  const runs = [completed.id, failed.id, waiting.id];
  const ids = (things: readonly { id: string }[]) => things.map(({ id }) => id);
  const conversations = ids([room, group, alone]);
  const owner = team.services.localPrincipal.id;

  /** The values to try for each input: by `group.verb.input`, else `group.input`, else its bare name. */
  const values: Record<string, unknown[]> = {
    "plans.id": [plan.id],
    "runs.id": runs,
    "inbox.id": ids(waiting.waitingFor),
    "items.id": [item.id],
    "projects.id": [project.id, project.key],
    "memory.id": [memory.id],
    "behaviors.id": [...ids(behaviors), "habit"],
    "agents.id": [...ids(agents), "helper"],
    "schedules.id": ids(schedules),
    "triggers.id": ids(triggers),
    "schedules.after": ids(schedules),
    "triggers.after": ids(triggers),
    "schedules.plan": [plan.id],
    "triggers.plan": [plan.id],
    cron: [NEW_YEAR],
    "webhooks.id": ids(webhooks),
    "webhooks.redeliver.id": [delivery.id],
    "webhooks.url": [theirs.url],
    // There is no value for `repository`, and the project has no remote, so GitHub is never contacted.
    "items.import.text": [
      `id,title,dependsOn\n${item.id},note,${blocker.id}\n`,
      backlog.replaceAll(MARKS.project, "edited"),
    ],
    "items.export.format": ["csv"],
    overwrite: [true],
    dryRun: [true],
    "members.id": ["colleague", owner],
    "invites.id": [invite.id],
    "tokens.id": [token.id],
    "chat.id": conversations,
    "chat.decide.id": [...approvals],
    "chat.text": ["/ask what do the notes say?", `/ask about ${item.id}`, "/work-item list", `/run ${plan.id}`],
    "chat.kind": ["project", "group", "work_item", "run"],
    "chat.members": [[owner]],
    "chat.attachments": [ids(attachments)],
    "attachments.id": ids(attachments),
    "attachments.from": ids(attachments),
    conversation: conversations,
    decision: ["approve", "decline"],
    base64: [btoa("note")],
    "tools.name": ["post"],
    "policy.text": ["deny:\n  - post\n"],
    "policy.layer": ["project", "org"],
    "policy.args": [{ path: "a.txt" }],
    "policy.tool": ["read_file"],
    "memory.source": ["file:a.txt"],
    "runs.skip.task": ["broken"],
    "runs.cancel.task": ["broken"],
    "runs.events.after": [0],
    "runs.watch.after": [0],
    "audit.plan": [plan.id],
    "items.plan": [plan.id],
    "account.org": ["local"],
    "items.after": [item.id],
    "behaviors.org": [true],
    plan: [{ summary: "A plan", tasks: [{ id: "read", tool: "read_file", params: { path: "a.txt" } }] }],
    project: [project.id, project.key],
    projects: [[project.id]],
    target: [project.id],
    to: [project.id],
    member: [owner],
    run: runs,
    after: runs,
    stream: [
      ...runs,
      plan.id,
      project.id,
      token.id,
      ...ids([...agents, schedules[0], triggers[0], ...webhooks]),
      ...conversations,
      "audit_local",
    ],
    item: [item.id],
    on: [blocker.id],
    before: [blocker.id],
    dependsOn: [[item.id]],
    agent: ["helper", "own"],
    assignee: ["agent:helper"],
    source: [workspace, `file://${workspace}`],
    folder: [workspace],
    path: [outside],
    file: [join(outside, "plan.yaml"), join(outside, "new.txt")],
    outcome: ["happened"],
    // It has no address of its own, so nothing would be contacted even if the call were let through.
    "setup.provider": ["compatible"],
    "setup.model": ["any"],
    code: ["not a code"],
    visibility: ["org"],
    partition: ["public"],
    all: [true],
    start: [true],
  };
  const texts = "name title text task query message comments correction feedback description instruction prompt";
  for (const name of texts.split(" ")) values[name] = ["note"];
  const secrets = [token.token, invite.code, ...[...triggers, ...webhooks].map(({ secret }) => secret)];
  return {
    ...team,
    project,
    spare,
    outside,
    values,
    prompts,
    secrets,
    ours,
    theirs,
    work: () => finish(host.runs.start({ task: said })),
  };
}
