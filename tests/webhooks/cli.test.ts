import { spawn } from "node:child_process";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { openCli } from "../support/cli.ts";
import { until } from "../support/reeve.ts";
import { answering, receiver, silent } from "./support.ts";

const PLAN = { summary: "Read a file", tasks: [{ id: "read", tool: "read_file", params: { path: "a.txt" } }] };
const files = { "a.txt": "one\n", "plan.json": JSON.stringify(PLAN) };

test("the example receiver hears from commands before they exit", async () => {
  const { url, port, close } = await receiver();
  const cli = openCli(files);
  const { id, secret } = (await cli.json("webhooks", "create", url)).value;
  await close();
  const example = spawn(process.execPath, [join(import.meta.dirname, "../../examples/webhook-receiver.mjs")], {
    env: { WEBHOOK_SECRET: secret, PORT: String(port) },
  });
  onTestFinished(() => void example.kill());
  let printed = "";
  example.stdout.on("data", (chunk) => (printed += chunk));
  await until(() => printed.includes("listening"));

  expect(await cli.run("webhooks", "test", id)).toMatchObject({ code: 0, stdout: expect.stringContaining("204") });
  const plan = (await cli.json("plan", "--file", "plan.json")).value;
  await cli.json("plans", "approve", plan.id, "--start");
  await until(() => printed.includes("run.completed"));
  expect(printed).toBe("listening\nwebhook.test \nplan.drafted Read a file\nrun.completed Read a file\n");
});

test("a failing receiver gives a warning and a listed error, and the command its result", async () => {
  const hook = await receiver(answering(403, {}, "invalid_token \u001b[31m"));
  const cli = openCli(files);
  const { id } = (await cli.json("webhooks", "create", hook.url, "--events", "plan.drafted")).value;
  const { stdout, stderr } = await cli.run("plan", "--file", "plan.json", "--json");
  expect(JSON.parse(stdout)).toMatchObject({ status: "draft" });
  expect(stderr).toContain(`plan.drafted will be tried again. ${hook.url} answered 403: invalid_token`);
  const listed = await cli.run("webhooks", "deliveries", id);
  expect(listed.stdout).toContain("answered 403: invalid_token");
  expect(stderr + listed.stdout).not.toContain("\u001b[31m");
  expect((await cli.run("webhooks", "test", id)).code).toBe(1);
});

test("a process that is killed while it sends loses nothing", async () => {
  const hook = await receiver(silent);
  const cli = openCli(files);
  const { id } = (await cli.json("webhooks", "create", hook.url)).value;
  const { child, done } = cli.begin("plan", "--file", "plan.json");
  await hook.got(1);
  child.kill("SIGKILL");
  await done;

  hook.answer = answering(200);
  await until(async () => (await cli.json("webhooks", "deliveries", id)).value[0].status === "delivered");
  const [first, ...later] = hook.requests.map(({ headers }) => headers["webhook-id"]);
  expect(later).toEqual([first]);
});
