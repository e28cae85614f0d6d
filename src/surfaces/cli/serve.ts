import { z } from "zod";
import type { Host } from "./session.ts";

export const serveInputs = z.strictObject({});

export async function serve(_host: Host, _given: unknown): Promise<number> {
  return 1;
}
