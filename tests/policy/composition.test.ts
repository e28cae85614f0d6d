import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { defineTool, type Reeve } from "../../src/index.ts";
import { evaluatePolicy } from "../../src/services/policy.ts";
import { openPorts } from "../../src/wiring.ts";
import { openCli } from "../support/cli.ts";
import { ask, bareEnv, byTurn, call, execute, openReeve, probe } from "../support/reeve.ts";
import { scratchFolder, writeFiles } from "../support/scratch.ts";

const decide = async (reeve: Reeve, tool: string, args = {}) => (await reeve.policy.explain({ tool, args })).decision;
const forbid = (tool: string) => `forbid(principal, action, resource == Tool::"${tool}");\n`;
const permit = (tool: string) => `permit(principal, action, resource == Tool::"${tool}");\n`;

test("the strictest matching rule decides, in whichever layer and language it is written", async () => {
  const { reeve, home } = await openReeve();
  let seed = 7;
  const pick = <T>(choices: readonly T[]) => {
    seed = (seed * 48271) % 2147483647;
    return choices[seed % choices.length] as T;
  };
  const outcomes = new Set<string>();
  for (let round = 0; round < 60; round++) {
    const applying: string[] = [];
    const effects = pick([["allow"], ["allow", "ask"], ["allow", "ask", "deny"]]);
    const draw = (reaches = true) => {
      const [effect, tool] = [pick(effects), pick(["send", "other", "other", "other"])];
      if (reaches && tool === "send") applying.push(effect);
      return { effect, tool, lists: { [effect]: [tool] } };
    };
    const { effect, tool } = draw();
    const policy = {
      ...draw().lists,
      agents: { writer: draw().lists, reviewer: draw(false).lists },
      tools: { [tool]: { [effect]: ["*"] } },
    };
    const byRisk = draw();
    const risk = { [byRisk.tool === "send" ? "high" : "low"]: byRisk.effect };
    writeFiles(home, { "config.yaml": JSON.stringify({ policy: { ...policy, risk } }, null, 1) });
    for (const [layer, target] of [
      ["org"],
      ["project"],
      ["conversation", "c1"],
      ["conversation", "c2"],
      ["agent", "writer"],
    ] as const) {
      const rule = draw(target !== "c2");
      const cedar = { allow: permit(rule.tool), ask: `@ask ${forbid(rule.tool)}`, deny: forbid(rule.tool) }[
        rule.effect
      ];
      await reeve.policy.set({ layer, target, text: pick([JSON.stringify(rule.lists), cedar]) });
    }

    const result = await reeve.policy.explain({ tool: "send", agent: "writer", conversation: "c1" });
    const winner = ["deny", "ask", "allow"].find((one) => applying.includes(one)) ?? "none";
    expect(result.decision).toBe(winner === "ask" ? "review" : winner);
    expect(result.rules).toHaveLength(applying.filter((one) => one === winner).length);
    expect(result.matched.map((rule) => rule.effect).sort()).toEqual(applying.sort());
    outcomes.add(winner);
  }
  expect(outcomes.size).toBe(4);
});

test("attachments and platform actions are judged, and `*` means only tools", async () => {
  const policy = { ask: ["agents.publish"], deny: ["*"], attachments: { deny: ["*.exe", "video/*", ">1KB"] } };
  const home = scratchFolder({ "config.yaml": JSON.stringify({ policy }) });
  const ports = await openPorts({ home, env: bareEnv });
  onTestFinished(ports.close);
  const subject = {
    principalId: "al",
    orgId: "local",
    projectId: "p",
    risk: "low",
    trust: "operator",
    authority: {},
  } as const;
  const attach = async (name: string, mediaType: string, bytes: number) =>
    (await evaluatePolicy(ports, { ...subject, action: "files.attach", attachment: { name, mediaType, bytes } }))
      .decision;
  expect(await attach("a.txt", "text/plain", 1024)).toBe("none");
  expect(await attach("a.txt", "text/plain", 1025)).toBe("deny");
  expect(await attach("A.EXE", "text/plain", 1)).toBe("deny");
  expect(await attach("a", "video/mp4", 1)).toBe("deny");
  expect((await evaluatePolicy(ports, { ...subject, action: "agents.publish" })).decision).toBe("review");
});

describe("Cedar", () => {
  test("reads arguments, asks by annotation, and denies what it cannot evaluate", async () => {
    const { reeve, home } = await openReeve();
    const large =
      '@id("large") @ask\nforbid(principal, action, resource == Tool::"pay") when { context.args.amount > 100 };';
    writeFiles(home, { "policies/pay.cedar": `\ufeff// Payments\r\n${permit("pay")}${large}` });
    expect(await decide(reeve, "pay", { amount: 5, note: null, rate: 0.5 })).toBe("allow");
    expect(await reeve.policy.explain({ tool: "pay", args: { amount: 500 } })).toMatchObject({
      decision: "review",
      rules: [`user: ask large at ${join(home, "policies/pay.cedar")}:3`],
    });
    expect(await reeve.policy.explain({ tool: "pay", args: { amount: "all" } })).toMatchObject({
      decision: "deny",
      rules: [expect.stringContaining("could not be evaluated")],
    });
    expect(await decide(reeve, "other")).toBe("none");
  });

  test("names the authority only by annotation", async () => {
    const { reeve } = await openReeve();
    const rule =
      'permit(principal, action, resource == Tool::"send") when { ["a@example.com"].containsAll(context.authority.to) };';
    for (const [text, namesAuthority] of [
      [rule, false],
      [`@authority("to") ${rule}`, true],
    ] as const) {
      await reeve.policy.set({ layer: "org", text });
      expect(await reeve.policy.explain({ tool: "send", args: { to: "a@example.com" } })).toMatchObject({
        decision: "allow",
        namesAuthority,
      });
    }
  });
});

describe("files", () => {
  test("a repository only tightens until it is trusted, and trust does not pass to later files", async () => {
    const files = {
      ".reeve/config.yaml": "policy:\n  allow: [a]\n  deny:\n    - b\n",
      ".reeve/policies/x.cedar": permit("c"),
    };
    const { reeve, workspace } = await openReeve({ files });
    expect([await decide(reeve, "a"), await decide(reeve, "c")]).toEqual(["none", "none"]);
    expect((await reeve.policy.explain({ tool: "b" })).rules).toEqual(["project: deny b at .reeve/config.yaml:4"]);
    await reeve.system.trust({});
    expect([await decide(reeve, "a"), await decide(reeve, "c")]).toEqual(["allow", "allow"]);

    writeFiles(workspace, { ".reeve/policies/x.cedar": "permit(" });
    expect([await decide(reeve, "a"), await decide(reeve, "c")]).toEqual(["allow", "allow"]);
    writeFiles(workspace, { ".reeve/policies/y.cedar": permit("d") });
    expect(await decide(reeve, "d")).toBe("none");
    await reeve.system.trust({ revoke: true });
    expect(await decide(reeve, "a")).toBe("none");
  });

  test("a bad file is refused with its line, and its last good rules hold, in a new process too", async () => {
    const { reeve, home, workspace } = await openReeve({ config: { policy: { deny: ["a"] } } });
    writeFiles(home, { "policies/x.cedar": forbid("b") });
    expect(await decide(reeve, "b")).toBe("deny");
    writeFiles(home, { "policies/x.cedar": "\nforbid(" });
    const second = (await openReeve({ home, workspace })).reeve;
    expect([await decide(second, "b"), await decide(second, "c")]).toEqual(["deny", "none"]);

    writeFiles(home, { "config.yaml": "polcy:\n  deny: [a]\n" });
    expect([await decide(reeve, "a"), await decide(reeve, "c")]).toEqual(["deny", "none"]);
    expect((await reeve.policy.check({})).problems).toEqual([
      expect.stringMatching(/unknown key "polcy".*last good/s),
      expect.stringMatching(/x\.cedar is not valid Cedar: line 2.*last good/s),
    ]);
  });

  test("a file that was never good denies everything until it is mended or removed", async () => {
    const { reeve, home } = await openReeve({ script: ["Done."] });
    writeFiles(home, { "policies/x.cedar": "permit(" });
    await expect(reeve.runs.start({ task: "Look" })).rejects.toThrow(/x\.cedar is not valid Cedar: line 1/);
    rmSync(join(home, "policies/x.cedar"));
    expect((await ask(reeve)).status).toBe("completed");
  });
});

describe("in a run", () => {
  test("a policy tightened between approval and the call judges the call", async () => {
    const notify = probe("notify");
    const { reeve, home } = await openReeve({ tools: [notify.tool], config: { policy: { ask: ["notify"] } } });
    const run = await execute(reeve, [notify.task("a")]);
    expect(run.status).toBe("needs_approval");
    writeFiles(home, { "config.yaml": "policy: { deny: [notify] }" });
    await reeve.inbox.approve({ id: run.waitingFor[0]?.id ?? "" });
    expect((await reeve.runs.wait({ id: run.id })).status).toBe("failed");
    expect(notify.calls).toEqual([]);
  });

  test.each([
    ["send", "needs_approval", []],
    ["send(to=*@example.com)", "completed", ["al@example.com"]],
  ])("with %s allowed, sending after untrusted input is %s", async (rule, status, expected) => {
    const sent: string[] = [];
    const send = defineTool({
      name: "send",
      description: "Sends",
      input: z.object({ to: z.string() }),
      run: async ({ to }) => sent.push(to),
    });
    const { reeve } = await openReeve({
      tools: [send],
      files: { "a.txt": "The contact is al@example.com\n" },
      config: { policy: { allow: [rule] } },
      script: byTurn(call("read_file", { path: "a.txt" }), call("send", { to: "al@example.com" })),
    });
    expect((await ask(reeve)).status).toBe(status);
    expect(sent).toEqual(expected);
  });

  test("past calls are explained, and replayed under a draft", async () => {
    const notify = probe("notify");
    const { reeve } = await openReeve({ tools: [notify.tool] });
    await reeve.policy.set({ layer: "project", text: "allow: [notify(key=a)]" });
    const run = await execute(reeve, [notify.task("a"), notify.task("b"), notify.task("c")]);

    const text = "deny: [notify(key=b)]";
    const { calls, changes } = await reeve.policy.test({ text });
    expect(calls).toBe(3);
    expect(changes).toMatchObject([
      { runId: run.id, args: { key: "a" }, from: "allow", to: "none" },
      { args: { key: "b" }, from: "none", to: "deny", rules: ["project: deny notify(key=b) at draft:1"] },
    ]);
    expect((await reeve.policy.test({ text, add: true })).changes).toHaveLength(1);
    expect((await reeve.policy.explain({ run: run.id, call: changes[0]?.callId })).decision).toBe("allow");
    await expect(reeve.policy.explain({ run: run.id, call: "nope" })).rejects.toThrow(/Its latest are: .*notify/);
  });
});

test("the command line stores, explains and removes a policy", async () => {
  const cli = openCli({ "org.yaml": "deny:\n  - run_command(rm *)\n" });
  const { value: stored } = await cli.json("policy", "set", "org", "org.yaml");
  const explained = await cli.run("policy", "explain", "run_command", "--args", '{"command":"ls; rm a"}');
  expect(explained.stdout).toContain(`org: deny run_command(rm *) at ${stored.id}:2`);
  expect((await cli.json("policy", "list")).value).toEqual([stored]);
  expect((await cli.run("policy", "delete", "org")).code).toBe(0);
  expect((await cli.run("policy", "delete", "org")).code).toBe(2);
});
