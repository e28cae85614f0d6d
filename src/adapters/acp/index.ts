import type { OutsideAgents, OutsideSession } from "../../domain/ports/outside-agents.ts";
import type { ProgramSandbox } from "../../domain/ports/sandbox.ts";
import type { Installation } from "../../domain/settings.ts";

export function createOutsideAgents(installation: Installation, sandbox: ProgramSandbox): OutsideAgents {
  const programs = (): Promise<typeof import("./programs.ts")> => import("./programs.ts");
  const sessions = new Set<OutsideSession>();
  return {
    find: async () => (await programs()).findPrograms(installation),
    requireKnown: async (name) => void (await programs()).programNamed(installation, name),
    requireUsable: async (use) => void (await (await programs()).usableProgram(installation, use)),
    hideLogin: async (name) => (await programs()).hideLogin(installation, name),

    async open(start) {
      const { usableProgram, loginOf } = await programs();
      const program = await usableProgram(installation, start);
      const login = loginOf(installation, program);
      const { openSession } = await import("./session.ts");
      const session = await openSession(sandbox, program, login, start, () => sessions.delete(session));
      sessions.add(session);
      return session;
    },

    async close() {
      await Promise.all([...sessions].map((session) => session.close()));
    },
  };
}
