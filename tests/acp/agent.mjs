// A scripted ACP agent. Its script lists rules; a prompt gets the steps of the first rule whose `when` it holds.
import { spawn, spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { Readable, Writable } from "node:stream";
import { agent, ndJsonStream, PROTOCOL_VERSION, RequestError } from "@agentclientprotocol/sdk";

const { rules, resumes, needsLogin, version = PROTOCOL_VERSION } = JSON.parse(process.env.AGENT_SCRIPT);
const sessions = join(process.env.HOME, ".scripted/sessions");
const OPTIONS = ["allow_always", "allow_once", "reject_once"].map((kind) => ({ kind, name: kind, optionId: kind }));

async function turn({ sessionId, prompt: [{ text: prompt }] }, client) {
  const tell = (update) => client.notify("session/update", { sessionId, update });
  const say = (text) => tell({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });

  /** Gives what it printed, or undefined if it was refused. */
  async function call({ how = "ask", options = OPTIONS }, described, work) {
    const toolCall = { toolCallId: randomUUID(), title: "A call", ...described };
    const { toolCallId } = toolCall;
    const end = (status, text) =>
      how !== "silent" &&
      tell({
        sessionUpdate: "tool_call_update",
        toolCallId,
        status,
        content: [{ type: "content", content: { type: "text", text } }],
      });
    if (how !== "silent") await tell({ sessionUpdate: "tool_call", status: "pending", ...toolCall });
    if (how === "ask") {
      const { outcome } = await client.request("session/request_permission", {
        sessionId,
        toolCall: { toolCallId },
        options,
      });
      if (outcome.optionId === "allow_always") throw new Error("It was allowed for good.");
      if (outcome.optionId !== "allow_once") return void (await end("failed", "Rejected."));
    }
    try {
      const output = await work();
      await end("completed", output);
      return output;
    } catch (error) {
      await end("failed", error.message);
      return error.message;
    }
  }

  async function take(step) {
    if (step.write) {
      const paths = [step.write].flat().map((path) => resolve(path));
      const content = paths.map((path) => ({ type: "diff", path, newText: step.text }));
      return call(step, { kind: "edit", content, locations: paths.map((path) => ({ path })) }, () => {
        for (const path of paths) {
          mkdirSync(dirname(path), { recursive: true });
          writeFileSync(path, step.text);
        }
        return "Written.";
      });
    }
    if (step.run) {
      return call(step, { kind: "execute", rawInput: { command: step.run } }, () => {
        const { status, stdout, stderr } = spawnSync("bash", ["-c", step.run], { encoding: "utf8" });
        if (status !== 0) throw new Error(stdout + stderr);
        return stdout;
      });
    }
    if (step.other)
      return call(step, { kind: "other", title: step.other }, async () =>
        step.inside ? await take(step.inside) : "Done.",
      );
    if (step.together) await Promise.all(step.together.map(take));
    if (step.say) await say(step.say);
    if (step.echo) await say(prompt);
    if (step.usd)
      await tell({ sessionUpdate: "usage_update", used: 1, size: 2, cost: { amount: step.usd, currency: "USD" } });
    if (step.daemon)
      spawn("setsid", ["bash", "-c", "trap '' TERM HUP; sleep 600; :", step.daemon], { stdio: "ignore" });
    if (step.hang) await new Promise(() => setInterval(() => {}, 1000));
    if (step.exit) {
      console.error("The scripted agent broke.");
      process.exit(step.exit);
    }
    return "";
  }

  for (const step of rules.find(({ when = "" }) => prompt.includes(when)).steps) {
    const output = await take(step);
    if (output === undefined && step.stopsIfRefused) break;
    if (step.tell) await say(`${output}\n`);
    if (step.end) return step.end;
  }
  return { stopReason: "end_turn", usage: { totalTokens: 120, inputTokens: 100, outputTokens: 20 } };
}

agent({ name: "scripted" })
  .onRequest("initialize", () => ({ protocolVersion: version, agentCapabilities: { loadSession: Boolean(resumes) } }))
  .onRequest("session/new", () => {
    if (needsLogin) throw RequestError.authRequired();
    const sessionId = randomUUID();
    mkdirSync(join(sessions, sessionId), { recursive: true });
    return { sessionId };
  })
  .onRequest("session/load", async ({ params: { sessionId }, client }) => {
    if (!existsSync(join(sessions, sessionId))) throw RequestError.resourceNotFound(sessionId);
    const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text: "OLD HISTORY" } };
    await client.notify("session/update", { sessionId, update });
    return {};
  })
  .onRequest("session/prompt", ({ params, client }) => turn(params, client))
  .onNotification("session/cancel", () => {})
  .connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
