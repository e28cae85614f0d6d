import type { Vote } from "../../domain/inbox.ts";
import type { Facts } from "../../policy/rulings.ts";

/** What a proposed call would touch and what policy says of it, or why it is no call at all. */
export type Inspection = ({ valid: true } & Facts) | { valid: false; reason: string };

/** An inspection, with Guardian's vote if the call is high-risk. */
export type Examination = Inspection & { highRisk?: boolean; vote?: Vote };
