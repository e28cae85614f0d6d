import { expect, test } from "vitest";
import { openCli } from "../support/cli.ts";
import { type ChatRequest, startModelServer } from "../support/model-server.ts";

test("the command line sends, shows what waits, decides, and gives attachments back", async () => {
  const { run, json } = openCli();
  const made = await run("chat", "send", "/work-item Round refunds \u001b[31m");
  expect(made).toMatchObject({ code: 0, stdout: expect.stringContaining("Created ") });
  expect(made.stdout).not.toContain("\u001b");

  const room = (await json("chat", "open", "project")).value.id;
  const proposed = await run("chat", "send", "/invite tester", "--id", room);
  expect(proposed.code).toBe(3);
  const [, approval = ""] = /reeve chat decide (\S+) approve/.exec(proposed.stdout) ?? [];
  const [secret] = /reeve_invite_[\w-]+/.exec((await run("chat", "decide", approval, "approve")).stdout) ?? [];
  expect(secret).toBeDefined();
  expect((await run("chat", "messages", room)).stdout).not.toContain(secret);
  expect((await json("chat", "send", "/invite tester")).code).toBe(4);

  const { id } = (await json("attachments", "add", "a.txt", "--conversation", room)).value;
  expect((await run("attachments", "read", id)).stdout).toBe("one\n");
});

test("an answer is printed once, and the command stays with a run that it starts", async () => {
  const plan = { summary: "Look around", tasks: [{ id: "look", tool: "list_files", params: {} }] };
  const server = await startModelServer(({ tools }: ChatRequest) =>
    tools?.length ? { calls: [{ name: "submit_plan", args: plan }] } : { text: "Nothing is open." },
  );
  const { run, json } = openCli(undefined, { REEVE_MODEL: "compatible/test", REEVE_MODEL_URL: server.url });
  expect((await run("chat", "send", "What is open?")).stdout).toMatch(/^Nothing is open\.\n1 turn[^\n]*\n$/);

  expect(await run("chat", "send", "/plan Look around")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("/run plan_"),
  });
  const { approval } = (await json("chat", "send", "/run the plan")).value.replies[0].structured_payload;
  expect(await json("chat", "decide", approval.id, "approve")).toMatchObject({
    code: 0,
    value: { replies: [{ structured_payload: { card_kind: "run", control: { state: "completed" } } }] },
  });
});
