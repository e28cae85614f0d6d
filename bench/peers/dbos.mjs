// DBOS has no agent of its own, so this is the floor's loop with each call as a step.
import { DBOS } from "@dbos-inc/dbos-sdk";
import { postgresBytes } from "../stores.mjs";
import { bareLoop } from "../subjects/bare-loop.mjs";

export async function open({ databaseUrl, modelUrl, work }) {
  const step = (name, run) => DBOS.runStep(run, { name });
  const take = ({ id, ms }) => step(id, () => work({ key: id, ms }));
  async function follow(branch) {
    for (const each of branch) await take(each);
  }
  // A graph is code here, as it is in a DBOS program, and is not stored as the workflow's input.
  const graphs = [];
  async function runGraph(index) {
    const { branches, join } = graphs[index];
    if (!join) return follow(branches[0]);
    // A workflow must start its steps in a fixed order, so a parallel branch of several is a child workflow.
    await Promise.all(branches.map((branch) => (branch.length > 1 ? branchWorkflow(branch) : take(branch[0]))));
    return take(join);
  }
  const branchWorkflow = DBOS.registerWorkflow(follow, { name: "branch" });
  const graphWorkflow = DBOS.registerWorkflow(runGraph, { name: "graph" });
  const agentWorkflow = DBOS.registerWorkflow((turns) => bareLoop({ modelUrl, turns, work, step }), { name: "agent" });

  DBOS.setConfig({
    name: "bench",
    systemDatabaseUrl: databaseUrl,
    enableOTLP: false,
    tracingEnabled: false,
    runAdminServer: false,
    logLevel: "error",
  });
  await DBOS.launch();
  return {
    agent: (turns) => agentWorkflow(turns),
    graph(graph) {
      const index = graphs.push(graph) - 1;
      return () => graphWorkflow(index);
    },
    storedBytes: () => postgresBytes(databaseUrl),
    // Its shutdown waits out its polling timers, and the sample's process ends at once anyway.
    close: () => undefined,
  };
}
