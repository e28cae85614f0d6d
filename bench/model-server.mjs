// An instant OpenAI-compatible model, in its own process. The task "turns=N tool=NAME" gets N calls, then an answer.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

function replyTo(messages) {
  const [, turns, name] = /turns=(\d+) tool=(\w+)/.exec(messages.find(({ role }) => role === "user").content);
  const done = messages.filter(({ role }) => role === "tool").length;
  if (done >= Number(turns)) return { content: `done ${done}` };
  const call = { name, arguments: JSON.stringify({ key: `t${done}` }) };
  return { tool_calls: [{ index: 0, id: `call_${done}`, type: "function", function: call }] };
}

const server = createServer({ keepAliveTimeout: 600_000 }, async (request, response) => {
  const delta = replyTo((await json(request)).messages);
  const event = (choice, usage) => `data: ${JSON.stringify({ choices: [{ index: 0, ...choice }], usage })}\n\n`;
  const finish = { delta: {}, finish_reason: delta.tool_calls ? "tool_calls" : "stop" };
  response.setHeader("content-type", "text/event-stream");
  response.end(`${event({ delta })}${event(finish, { prompt_tokens: 10, completion_tokens: 5 })}data: [DONE]\n\n`);
});
server.listen(0, "127.0.0.1", () => process.send(`http://127.0.0.1:${server.address().port}/v1`));
process.on("disconnect", () => process.exit());
