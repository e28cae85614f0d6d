import { z } from "zod";
import type { Host } from "./session.ts";

export const mcpInputs = z.strictObject({});

export async function serveMcp(_host: Host, _given: unknown): Promise<number> {
  return 1;
}
