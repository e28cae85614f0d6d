import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { openCli } from "../support/cli.ts";
import { hasTerminal } from "../support/programs.ts";
import { call } from "../support/reeve.ts";
import { OWNER_TOKEN, startServer } from "../support/server.ts";

const PLAN = { summary: "Write two", tasks: [{ id: "write", goal: "Write it" }], grant: { write: ["a.txt"] } };
const ANSWER = "Done \x1b[2J<b>now</b>";

async function remoteCli(files: Record<string, string> = { "own.txt": "mine\n" }) {
  const server = await startServer({
    script({ tools, messages }) {
      if (tools.some(({ name }) => name === "submit_plan")) return call("submit_plan", PLAN);
      const turns = [call("read_file", { path: "a.txt" }), call("write_file", { path: "a.txt", content: "two\n" })];
      return turns[messages.filter(({ role }) => role === "assistant").length] ?? ANSWER;
    },
  });
  const served = () => readFileSync(join(server.workspace, "a.txt"), "utf8");
  return { server, served, ...openCli(files, { REEVE_URL: server.url, REEVE_TOKEN: server.token }) };
}

describe("reeve serve", () => {
  it("prints its address, and the owner's link once; names a port in use; and closes on SIGTERM", async () => {
    const { begin, run } = openCli(undefined, { REEVE_TOKEN: OWNER_TOKEN });
    for (const first of [true, false]) {
      const { child, done } = begin("serve", "--port", "0", "--json");
      const [printed] = await once(child.stdout, "data");
      const { url, signInLink } = JSON.parse(printed);
      expect(signInLink).toEqual(first ? expect.stringContaining(`${url}/sign-in#`) : undefined);
      const response = await fetch(`${url}/v1/runs`, { headers: { authorization: `Bearer ${OWNER_TOKEN}` } });
      expect(await response.json()).toEqual([]);
      const { port } = new URL(url);
      if (first) expect((await run("serve", "--port", port)).stderr).toContain(`Port ${port} is in use`);
      child.kill("SIGTERM");
      expect(await done).toEqual({ code: 0, stdout: String(printed), stderr: "" });
    }
  });
});

describe("the CLI as a client", () => {
  it.runIf(hasTerminal)("does the main job in a terminal", async () => {
    const { inTerminal, served } = await remoteCli();
    const terminal = inTerminal("run", "Write two");
    await terminal.onSeeing("Start this plan?", "y\n");
    await terminal.onSeeing("Apply to your files?", "y\n");
    expect([await terminal.exit, served()]).toEqual([0, "two\n"]);
    expect(terminal.screen()).toContain("<b>now</b>");
    expect(terminal.screen()).not.toContain("\x1b[2J");
  });

  it("reads and writes files on its own machine, and gains no local right", async () => {
    const { json, read, served } = await remoteCli({
      "plan.json": JSON.stringify(PLAN),
      "bad.yaml": "summary: Bad\ntasks:\n  - { id: a, goal: A, colour: red }\n",
      "policy.cedar": 'forbid(principal, action, resource) when { context.name == "fetch_url" };\n',
    });
    const bad = await json("plan", "--file", "bad.yaml");
    expect([bad.code, bad.value.error.message]).toEqual([2, expect.stringMatching(/^bad\.yaml .*line 3/)]);
    const plan = await json("run", "--file", "plan.json");
    expect(plan.code).toBe(3);
    expect((await json("plans", "approve", plan.value.id, "--start", "--mode", "direct")).code).toBe(4);

    const { code, value: run } = await json("plans", "approve", plan.value.id, "--start");
    expect([code, run.status, run.surface, served()]).toEqual([0, "completed", "cli", "one\n"]);
    expect((await json("runs", "apply", run.id, "--file", "x.patch")).code).toBe(2);
    await json("runs", "receipt", run.id, "--file", "receipt.json");
    expect(JSON.parse(read("receipt.json")).run.id).toBe(run.id);
    expect((await json("verify", "receipt.json")).value.status).toBe("unknown_signer");
    const { id: item } = (await json("items", "create", "A")).value;
    expect((await json("attachments", "add", "bad.yaml", "--item", item)).value).toMatchObject({ name: "bad.yaml" });
    expect((await json("policy", "check", "policy.cedar")).value).toMatchObject({ ok: true });
  });

  it("gives the same exit codes, and says when there is no server", async () => {
    const { json, server } = await remoteCli();
    expect(await json("runs", "show", "run_none")).toMatchObject({ code: 2, value: { error: { code: "not_found" } } });
    const stranger = openCli(undefined, { REEVE_URL: server.url, REEVE_TOKEN: "wrong" });
    expect((await stranger.json("runs", "list")).code).toBe(4);
    await server.close();
    const { code, value } = await json("runs", "list");
    expect([code, value.error.message]).toEqual([1, expect.stringContaining(`${server.url} does not answer`)]);
  });
});
