// An instant OpenAI-compatible model, in its own process. The task "turns=N tool=NAME" gets N calls, then an answer.
// With "counted" after that, it reports the prompt's real size, so that a long history is compacted.
// A tool that the request does not offer is not called.
// Any message from the parent is answered with the number of requests since the last one.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

const TASK = /turns=(\d+) tool=(\w+)/;
const CHARS_PER_TOKEN = 4;
const builtInInputs = {
  read_file: (key) => ({ path: key }),
  ask_user: (key) => ({ question: `Go on with ${key}?` }),
  submit_plan: (key) => ({ summary: "Benchmark", tasks: [{ id: key, goal: "turns=0 tool=none" }] }),
};

function replyTo(messages, tools) {
  const task = messages.find(({ role, content }) => role === "user" && TASK.test(content));
  if (!task) throw new Error('No message says "turns=N tool=NAME".');
  const [, turns, name] = TASK.exec(task.content);
  // A long history may be compacted, so the last call gives the turn. The answer says how many results were sent.
  const last = messages.findLast(({ tool_calls }) => tool_calls?.length)?.tool_calls[0];
  const turn = last ? Number(/\bt(\d+)/.exec(last.function.arguments)[1]) + 1 : 0;
  if (turn >= Number(turns) || !tools.some((tool) => tool.function.name === name)) {
    return { content: `done ${messages.filter(({ role }) => role === "tool").length}` };
  }
  const key = `t${turn}`;
  const call = { name, arguments: JSON.stringify(builtInInputs[name]?.(key) ?? { key }) };
  return { tool_calls: [{ index: 0, id: `call_${turn}`, type: "function", function: call }] };
}

async function answer(request, response) {
  const sent = await text(request);
  const { messages, tools = [], stream } = JSON.parse(sent);
  const counted = messages.some(({ role, content }) => role === "user" && / tool=\w+ counted/.test(content));
  const prompt_tokens = counted ? Math.ceil(sent.length / CHARS_PER_TOKEN) : 10;
  const usage = { prompt_tokens, completion_tokens: 5, total_tokens: prompt_tokens + 5 };
  const message = { role: "assistant", ...replyTo(messages, tools) };
  const finish_reason = message.tool_calls ? "tool_calls" : "stop";
  const body = (choice, usage) => JSON.stringify({ choices: [{ index: 0, ...choice }], usage });
  response.setHeader("content-type", stream ? "text/event-stream" : "application/json");
  if (!stream) return response.end(body({ message, finish_reason }, usage));
  const events = [body({ delta: message }), body({ delta: {}, finish_reason }, usage), "[DONE]"];
  return response.end(events.map((data) => `data: ${data}\n\n`).join(""));
}

let requests = 0;
const server = createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
  requests++;
  answer(request, response).catch(({ message }) => response.writeHead(400).end(JSON.stringify({ error: { message } })));
});
server.listen(0, "127.0.0.1", () => process.send(`http://127.0.0.1:${server.address().port}/v1`));
process.on("message", () => {
  process.send(requests);
  requests = 0;
});
process.on("disconnect", () => process.exit());
