// The least that an agent can be. `step(name, run)` makes each model call and tool call durable.
import { request } from "undici";

const parameters = { type: "object", properties: { key: { type: "string" } }, required: ["key"] };
const tools = [{ type: "function", function: { name: "work", description: "Does a step", parameters } }];

export async function bareLoop({ modelUrl, turns, work, step }) {
  const messages = [{ role: "user", content: `turns=${turns} tool=work` }];
  async function complete() {
    const body = JSON.stringify({ model: "instant", messages, tools });
    const response = await request(`${modelUrl}/chat/completions`, { method: "POST", body });
    return (await response.body.json()).choices[0].message;
  }
  for (;;) {
    const reply = await step("model", complete);
    if (!reply.tool_calls) return reply.content;
    const [call] = reply.tool_calls;
    const content = await step("tool", () => work(JSON.parse(call.function.arguments)));
    messages.push(reply, { role: "tool", tool_call_id: call.id, content });
  }
}
