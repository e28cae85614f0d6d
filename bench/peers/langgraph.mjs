// LangGraph at its best while durable: each checkpoint is saved before the next step, and messages as deltas.
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { tool } from "@langchain/core/tools";
import { Annotation, MessagesDeltaValue, START, StateGraph, StateSchema } from "@langchain/langgraph";
import { ToolNode, toolsCondition } from "@langchain/langgraph/prebuilt";
import { ChatOpenAI } from "@langchain/openai";
import { z } from "zod";
import { postgresBytes, sqliteBytes } from "../stores.mjs";

async function sqliteStore(folder) {
  const { SqliteSaver } = await import("@langchain/langgraph-checkpoint-sqlite");
  const checkpointer = SqliteSaver.fromConnString(join(folder, "langgraph.db"));
  return { checkpointer, storedBytes: () => sqliteBytes(checkpointer.db), close: () => checkpointer.db.close() };
}

async function postgresStore(url) {
  const { PostgresSaver } = await import("@langchain/langgraph-checkpoint-postgres");
  const checkpointer = PostgresSaver.fromConnString(url);
  await checkpointer.setup();
  return { checkpointer, storedBytes: () => postgresBytes(url), close: () => checkpointer.end() };
}

function agentGraph(baseURL, work) {
  const tools = [tool(work, { name: "work", description: "Does a step", schema: z.object({ key: z.string() }) })];
  const chat = new ChatOpenAI({ model: "instant", apiKey: "none", useResponsesApi: false, configuration: { baseURL } });
  const model = chat.bindTools(tools);
  return new StateGraph(new StateSchema({ messages: MessagesDeltaValue }))
    .addNode("model", async ({ messages }) => ({ messages: [await model.invoke(messages)] }))
    .addNode("tools", new ToolNode(tools))
    .addEdge(START, "model")
    .addConditionalEdges("model", toolsCondition)
    .addEdge("tools", "model");
}

function stepGraph({ branches, join: last }, work) {
  const State = Annotation.Root({ latest: Annotation({ reducer: (_, key) => key }) });
  function withSteps(graph, steps) {
    for (const { id, ms, dependencies } of steps) {
      graph.addNode(id, async () => ({ latest: await work({ key: id, ms }) }));
      graph.addEdge(dependencies.length > 1 ? dependencies : (dependencies[0] ?? START), id);
    }
    return graph;
  }
  const graph = new StateGraph(State);
  if (!last) return withSteps(graph, branches[0]);
  for (const branch of branches) {
    if (branch.length === 1) withSteps(graph, branch);
    else {
      // In one flat graph, the branches would wait for one another after every step.
      const { id } = branch.at(-1);
      graph.addNode(id, withSteps(new StateGraph(State), branch).compile()).addEdge(START, id);
    }
  }
  return withSteps(graph, [last]);
}

export async function open({ folder, databaseUrl, modelUrl, work }) {
  const { checkpointer, ...store } = await (databaseUrl ? postgresStore(databaseUrl) : sqliteStore(folder));
  const agent = agentGraph(modelUrl, work).compile({ checkpointer });
  const thread = () => ({ configurable: { thread_id: randomUUID() }, durability: "sync", recursionLimit: 100_000 });
  return {
    ...store,
    async agent(turns) {
      const task = { role: "user", content: `turns=${turns} tool=work` };
      return (await agent.invoke({ messages: [task] }, thread())).messages.at(-1).content;
    },
    graph(graph) {
      const compiled = stepGraph(graph, work).compile({ checkpointer });
      return () => compiled.invoke({ latest: "" }, thread());
    },
  };
}
