import type { Reeve } from "../../src/index.ts";
import { execute, openReeve } from "../support/reeve.ts";
import { startGitHub } from "./github-server.ts";

export const OPENING = /^POST .*\/pulls$/;
export const PUSHING = /^POST .*git-receive-pack/;

export const writing = (path: string, content: string) => ({
  id: "write",
  tool: "write_file",
  params: { path, content },
});

/** Reeve in a clone of the loopback GitHub's repository. */
export async function openWithGitHub({ config, env, ...setup }: Parameters<typeof openReeve>[0] = {}) {
  const github = await startGitHub();
  const opened = await openReeve({ ...setup, config: { ...github.config, ...config }, env: env ?? github.env });
  github.adopt(opened.workspace);
  return { ...opened, github };
}

export async function finishedRun(reeve: Reeve, summary = "Add b") {
  const { id } = await execute(reeve, [writing("b.txt", "two\n")], { summary });
  return { id, propose: (more = {}) => reeve.runs.apply({ id, output: "pull_request", ...more }) };
}
