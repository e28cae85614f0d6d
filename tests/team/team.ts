import { expect, onTestFinished } from "vitest";
import { present } from "../../src/domain/errors.ts";
import type { MemberRole, Principal } from "../../src/domain/request.ts";
import { clientFor } from "../../src/services/catalogue.ts";
import { authenticateToken, redeemCode } from "../../src/services/identity/authenticate.ts";
import type { ReeveOptions } from "../../src/services/instance.ts";
import { type Script, scriptedModel } from "../../src/testing.ts";
import { openPorts, startInstance } from "../../src/wiring.ts";
import { openDatabase } from "../audit/support.ts";
import { bareEnv } from "../support/reeve.ts";
import { scratchFolder, scratchRepository } from "../support/scratch.ts";

/** An instance, and ways to call it as anyone. Its clock can be moved on. */
export async function openTeam({ script = () => "Done.", ...given }: ReeveOptions & { script?: Script } = {}) {
  const { home = scratchFolder(), workspace = scratchRepository({ "a.txt": "one\n" }) } = given;
  const errors: unknown[] = [];
  const options = {
    model: scriptedModel(script),
    onError: (error: unknown) => errors.push(error),
    ...given,
    env: { ...bareEnv, ...given.env },
    home,
    workspace,
  };
  const ports = await openPorts(options);
  let ahead = 0;
  const clock = { ...ports.clock, now: () => ports.clock.now() + ahead };
  const { services, close } = await startInstance({ ...ports, clock }, options);
  onTestFinished(async () => {
    await close();
    expect(errors).toEqual([]);
  });

  const as = (principal: Principal) => ({ ...clientFor({ ...services, principal, surface: "rest" }), principal });
  const host = clientFor({ ...services, principal: services.localPrincipal, surface: "cli" });
  const signIn = async (code: string) => {
    const { principal, sessionSecret } = await redeemCode(services, code);
    return { ...as(principal), sessionSecret };
  };
  return {
    services,
    close,
    home,
    workspace,
    host,
    as,
    signIn,
    passDays: (days: number) => (ahead += days * 86_400_000),
    withToken: async ({ token }: { token: string }) => as(present(await authenticateToken(services, token), "a token")),
    join: async (name: string, role: MemberRole, projects?: string[]) =>
      signIn((await host.invites.create({ name, role, projects })).code),
    otherOwner: async () => signIn((await host.orgs.create({ name: "Other", owner: "outsider" })).invite.code),
  };
}

/** Every row of every table, each as a line of text. */
export function rowsIn(home: string) {
  const db = openDatabase(home);
  try {
    const tables = db.prepare("select name from pragma_table_list where type = 'table' and name not like 'sqlite%'");
    return (tables.pluck().all() as string[]).flatMap((table) =>
      (db.prepare(`select * from "${table}"`).all() as object[]).map(
        (row) => `${table} ${Object.values(row).map(String).join(" | ")} |`,
      ),
    );
  } finally {
    db.close();
  }
}

export const refused = (call: Promise<unknown>, code: string, message: RegExp = /./) =>
  expect(call).rejects.toMatchObject({ code, message: expect.stringMatching(message) });
