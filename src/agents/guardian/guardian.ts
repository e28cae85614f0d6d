import type { Agent } from "../agent.ts";
import { assess } from "./assess.ts";

export type Guardian = Agent<"guardian:assess", "core:guardian_result">;

/** Guardian analyses. It holds no port, and its one event can only hold a run back. */
export function createGuardian(): Guardian {
  return {
    on: {
      *"guardian:assess"({ content }) {
        yield { type: "core:guardian_result", ...assess(content, "user_message") };
      },
    },
    perform: {},
  };
}
