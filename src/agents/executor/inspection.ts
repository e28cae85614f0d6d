import type { Access, Effect } from "../../domain/ports/tool.ts";

/** What a proposed call would touch, or why it is no call at all. */
export type Inspection = { valid: true; effect: Effect; access: Access } | { valid: false; reason: string };
