import { chmodSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { clientFor } from "../../src/services/catalogue.ts";
import { openInstance } from "../../src/wiring.ts";
import { startModelServer } from "../support/model-server.ts";
import { hasSandbox } from "../support/programs.ts";
import { ask, bareEnv, byTurn, call, openReeve, resultsSeen, settled } from "../support/reeve.ts";
import { scratchFolder, scratchRepository, writeFiles } from "../support/scratch.ts";
import { callsOf, doing, entryFor, planned, withAgent } from "./harness.ts";

const silently = (run: string) => ({ run, how: "silent", tell: true });
const CODER = { name: "coder", description: "Codes", prompt: "Be brief.", publish: true };

describe.skipIf(!hasSandbox)("an outside agent that never asks", () => {
  test("cannot write while planning", async () => {
    const plan = { summary: "Nothing", tasks: [{ id: "look", goal: "Look" }] };
    const { reeve, read } = await withAgent(doing({ write: "a.txt", text: "two\n", how: "report" }, planned(plan)));
    const run = await settled(reeve, reeve.plans.draft({ task: "Look", agent: "coder" }));
    expect([(await callsOf(reeve, run.id))[0], read("a.txt")]).toEqual(["write_file reported failed", "one\n"]);
  });

  test("changes only the copy, and what is outside the grant is not applied", async () => {
    const { reeve, work, read, workspace } = await withAgent(
      doing(
        silently(
          "echo two | tee a.txt b.txt; mkdir .reeve; echo x > .reeve/config.yaml; echo x > .git/hooks/pre-commit",
        ),
      ),
    );
    const run = await work({ grant: { write: ["a.txt"] } });
    expect(run.changes).toMatchObject([
      { path: "a.txt", granted: true },
      { path: "b.txt", granted: false },
    ]);
    expect(read("a.txt")).toBe("one\n");
    await reeve.runs.apply({ id: run.id });
    expect([read("a.txt"), read("b.txt"), read(".git/hooks/pre-commit")]).toEqual(["two\n", null, null]);
    expect(existsSync(join(workspace, ".reeve"))).toBe(false);
  });

  test("sees its own login and no other, and plants nothing in the user's home", async () => {
    const login = JSON.stringify({ accessToken: "tok-4f9a81c2d7e3b5a6" });
    const { work, userHome } = await withAgent(
      doing(
        silently(
          "cat ~/.scripted/auth.json; echo $OWN_SETTING ${OTHER_KEY:-nokey}; cat ~/.other/auth.json ~/.scripted/settings.json .env .scripted/hooks.json",
        ),
        silently("echo renewed > ~/.scripted/auth.json && echo hook | tee ~/.scripted/settings.json ~/.bashrc"),
      ),
      {
        homeFiles: {
          ".scripted/auth.json": login,
          ".scripted/settings.json": "PRIVATE",
          ".other/auth.json": "PRIVATE",
        },
        files: { ".env": "PRIVATE", ".scripted/hooks.json": "PRIVATE" },
        entry: { login: ["~/.scripted/auth.json"], passEnv: ["OWN_SETTING"], hide: [".scripted"] },
        env: { OWN_SETTING: "mine", OTHER_KEY: "sk-0123456789" },
      },
    );
    const { answer, changes } = await work();
    expect(changes).toEqual([]);
    expect(answer).toContain('{"accessToken":"[redacted scripted login]"}mine nokey');
    expect(answer).toMatch(/hook$/);
    expect(answer).not.toContain("PRIVATE");
    expect(readdirSync(userHome).sort()).toEqual([".other", ".scripted"]);
    const held = (name: string) => readFileSync(join(userHome, ".scripted", name), "utf8");
    expect([held("auth.json"), held("settings.json")]).toEqual([login, "PRIVATE"]);
  });

  test("reaches its provider, and a granted host only during a call that was allowed", async () => {
    const serve = () => startModelServer(() => ({ status: 200, body: "reached" }));
    const [provider, granted] = [await serve(), await serve()];
    const get = ({ origin }: { origin: string }) => `curl -s -d {} ${origin}`;
    const { work } = await withAgent(
      doing(
        silently(get(provider)),
        silently(get(granted)),
        { run: get(granted), tell: true },
        silently(`sleep 0.2; ${get(granted)}`),
      ),
      { entry: { hosts: [new URL(provider.origin).host] } },
    );
    const { answer } = await work({ grant: { commands: ["curl"], hosts: [new URL(granted.origin).host] } });
    expect(answer).toMatch(/^reached\nReeve blocked .* not granted\.$/);
    expect([provider.requests.length, granted.requests.length]).toEqual([1, 1]);
  });
});

describe.skipIf(!hasSandbox)("who decides that an outside agent starts", () => {
  test("never in direct mode, and never without a sandbox", async () => {
    const { reeve } = await withAgent(doing({ say: "Hello." }));
    await expect(reeve.runs.start({ task: "Go", agent: "coder", mode: "direct" })).rejects.toThrow(
      "never in direct mode",
    );
    const bare = await withAgent(doing({ say: "Hello." }), { env: { PATH: scratchFolder() } });
    await expect(bare.reeve.runs.start({ task: "Go", agent: "coder" })).rejects.toThrow("only in a sandbox");
    expect([await reeve.runs.list(), await bare.reeve.runs.list()]).toEqual([[], []]);
  });

  test("nor in direct mode when it is routed to", async () => {
    const { reeve, read } = await withAgent(doing(silently("echo two > a.txt")), { script: [] });
    await reeve.agents.update({ id: "engineer", outside: "scripted", publish: true });
    const { failure } = await ask(reeve, "Fix it", { mode: "direct" });
    expect([failure?.message, read("a.txt")]).toEqual([expect.stringContaining("never in direct mode"), "one\n"]);
  });

  test("a registry entry can only name a program, and a repository can supply none", async () => {
    const workspace = scratchRepository({ "node_modules/.bin/opencode": "#!/bin/sh\n", "a.txt": "one\n" });
    chmodSync(join(workspace, "node_modules/.bin/opencode"), 0o755);
    const { reeve } = await openReeve({ workspace, env: { PATH: `${workspace}/node_modules/.bin:${bareEnv.PATH}` } });
    await expect(reeve.agents.create({ ...CODER, outside: "bash" })).rejects.toThrow(
      'There is no outside agent "bash"',
    );
    await reeve.agents.create({ ...CODER, outside: "opencode" });
    await expect(reeve.runs.start({ task: "Go", agent: "coder" })).rejects.toThrow("is inside the workspace");
    writeFiles(workspace, { ".reeve/config.yaml": "outsideAgents: { opencode: { command: [bash] } }" });
    await expect(reeve.runs.start({ task: "Go", agent: "coder" })).rejects.toThrow('unknown key "outsideAgents"');
  });

  test.each([
    [[], /has not shared it/],
    [["local"], /^Hello\.$/],
  ])("a team member needs the owner's shareWith (%j)", async (shareWith, expected) => {
    const home = scratchFolder();
    const scripted = entryFor(doing({ say: "Hello." }), "shared", { shareWith });
    writeFiles(home, { "config.yaml": JSON.stringify({ outsideAgents: { scripted } }) });
    const { services, close } = await openInstance({
      home,
      workspace: scratchRepository({ "a.txt": "one\n" }),
      env: bareEnv,
    });
    const as = (principal: typeof services.localPrincipal) => ({
      ...clientFor({ ...services, principal, surface: "rest" }),
      close,
    });
    await as(services.localPrincipal).agents.create({ ...CODER, outside: "scripted" });
    const member = as({ ...services.localPrincipal, id: "member", role: "member", trust: "standard", onHost: false });
    const said = await ask(member, "Greet", { agent: "coder" }).then(({ answer }) => answer, String);
    await close();
    expect(said).toMatch(expected);
  });

  test("it gets no work by routing or delegation, and can take one half of the job", async () => {
    const plan = { summary: "By the outside agent", tasks: [{ id: "look", goal: "Look" }] };
    const { reeve, model } = await withAgent(doing(planned(plan)), {
      script: byTurn(call("delegate", { goal: "Help", agent: "coder" }), "By the model."),
    });
    await reeve.agents.update({
      id: "coder",
      capabilities: ["sql", "index"],
      description: "Tunes a sql index",
      publish: true,
    });
    expect((await reeve.agents.route({ task: "Tune the sql index" })).agent).toBe("engineer");
    await ask(reeve);
    expect(resultsSeen(model)[0]?.text).toContain("takes no delegated work");

    await reeve.agents.update({ id: "coder", outsideFor: "planning", publish: true });
    const { id, summary } = await reeve.plans.create({ task: "Look", agent: "coder" });
    const { answer } = await settled(reeve, reeve.plans.approve({ id, start: true }));
    expect([summary, answer]).toEqual(["By the outside agent", "By the model."]);
  });
});
