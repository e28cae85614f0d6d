import { onTestFinished } from "vitest";
import type { Principal } from "../../src/domain/request.ts";
import { assemble } from "../../src/services/assemble.ts";
import { clientFor } from "../../src/services/catalogue.ts";
import type { Script } from "../../src/testing.ts";
import { openPorts } from "../../src/wiring.ts";
import { bareEnv, openReeve } from "../support/reeve.ts";
import { scratchFolder } from "../support/scratch.ts";

export const ids = (items: readonly { id: string }[] = []) => items.map(({ id }) => id);

/** A workspace whose project is SHOP, with that many items. */
export async function openShop(count = 0, script?: Script) {
  const opened = await openReeve({ script });
  await opened.reeve.projects.create({ name: "shop", folder: opened.workspace });
  for (let n = 1; n <= count; n++) await opened.reeve.items.create({ title: `Item ${n}` });
  return { ...opened, ...opened.reeve };
}

export async function openServices(home = scratchFolder(), workspace = scratchFolder()) {
  const ports = await openPorts({ home, workspace, env: bareEnv });
  const services = assemble(ports, { takeUpRuns: false });
  onTestFinished(() => services.engine.close().finally(ports.close));
  return services;
}

/** One installation, as different callers see it. */
export async function openTeam() {
  const services = await openServices();
  return (principal: Partial<Principal>) =>
    clientFor({
      ...services,
      surface: "library",
      principal: { ...services.localPrincipal, id: "a", orgId: "one", ...principal },
    });
}
