import type { Action } from "../../../services/actions/action.ts";
import { EXIT } from "../exit.ts";
import type { Session } from "../session.ts";

export type Input = Record<string, unknown>;

/** Shows an action's result and gives the exit code. It adds a presentation, and no logic. */
export type Presenter<Result> = (session: Session, call: () => Promise<Result>, input: Input) => Promise<number>;

export type Presenters<Actions extends Record<string, Action>> = {
  [Verb in keyof Actions]: Presenter<Awaited<ReturnType<Actions[Verb]["handle"]>>>;
};

export function printed<Result>(
  render: (result: Result) => string,
  exit?: (result: Result) => number,
): (session: Pick<Session, "terminal">, call: () => Promise<Result>, input: Input) => Promise<number> {
  return async ({ terminal }, call) => {
    const result = await call();
    terminal.result(result, () => render(result));
    return exit?.(result) ?? EXIT.done;
  };
}
