import type { EventOf } from "../../domain/events.ts";
import type { Vote } from "../../domain/inbox.ts";
import type { Facts } from "../../policy/rulings.ts";

/** What a proposed call would touch and what policy says of it, or why it is no call at all, or what must come first. */
export type Inspection =
  | ({ valid: true } & Facts)
  | { valid: false; reason: string }
  | { valid: false; first: EventOf<"copy:open" | "run:pause"> };

/** An inspection, with Guardian's vote if the call is high-risk. */
export type Examination = Inspection & { highRisk?: boolean; vote?: Vote };
