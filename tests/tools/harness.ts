import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createSandbox } from "../../src/adapters/sandbox/index.ts";
import { builtinTools } from "../../src/adapters/tools/index.ts";
import { createWorkspaces } from "../../src/adapters/workspace/index.ts";
import { present } from "../../src/domain/errors.ts";
import type { Blobs } from "../../src/domain/ports/blobs.ts";
import type { ToolContext } from "../../src/domain/ports/tool.ts";
import type { WorkspaceSpec } from "../../src/domain/ports/workspace.ts";
import { scratchFolder } from "../support/scratch.ts";

export const WRITABLE = { permit: { writable: true, hosts: [], sandboxed: true } };

/** The real tools on a real workspace of `folder`, called as the gate calls them. */
export async function toolsOn(folder: string, mode: WorkspaceSpec["mode"] = "isolated", home = scratchFolder()) {
  // Only capture and delivery use blobs.
  const workspaces = createWorkspaces({ home, blobs: {} as Blobs });
  const source = await workspaces.resolveSource(folder);
  const workspace = await workspaces.open({ runId: "run1", source, mode, settings: { copy: [], visibleSecrets: [] } });
  const sandbox = createSandbox({ home, env: { PATH: process.env.PATH, HOME: scratchFolder() } });
  const tools = builtinTools({ sandbox });
  let calls = 0;

  async function prepare(name: string, given: object, overrides: Partial<ToolContext> = {}) {
    const tool = present(
      tools.find((candidate) => candidate.name === name),
      name,
    );
    const input = tool.input.parse(given);
    const abort = new AbortController();
    const callId = `call${++calls}`;
    const context: ToolContext = {
      runId: "run1",
      scope: { orgId: "org1", projectId: "project1" },
      callId,
      idempotencyKey: callId,
      signal: abort.signal,
      access: present(await tool.inspect?.(input, { workspace: async () => workspace }), "access"),
      permit: { writable: false, hosts: [], sandboxed: true },
      pageChars: Infinity,
      label: { trust: "operator", sources: [] },
      workspace: async () => workspace,
      ...overrides,
    };
    return {
      access: context.access,
      abort: () => abort.abort(new Error("Paused")),
      run: () => tool.run(input, context),
      settle: (changes: Partial<ToolContext> = {}) => tool.settle?.(input, { ...context, ...changes }),
    };
  }

  return {
    workspace,
    prepare,
    call: async (...args: Parameters<typeof prepare>) => (await prepare(...args)).run(),
    at: (path: string) => join(workspace.root, path),
    read: (path: string) => readFileSync(join(workspace.root, path), "utf8"),
  };
}
