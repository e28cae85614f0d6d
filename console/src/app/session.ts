import { createContext, useContext } from "react";
import type { ActionScope } from "../../../src/domain/request.ts";
import type { ResultOf } from "../api/client.ts";

export type Project = ResultOf<"projects.list">[number];

export interface Session {
  me: ResultOf<"account.me">;
  projects: Project[];
  /** The one chosen in the sidebar. Undefined when the person has none. */
  project: Project | undefined;
  chooseProject(id: string): void;
  /** Show no control for what this says no to. */
  can(scope: ActionScope): boolean;
}

export const SessionContext = createContext<Session | null>(null);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error("useSession is used outside the signed-in app");
  return session;
}
