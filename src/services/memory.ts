import type { MemoryPort } from "../domain/memory.ts";
import type { Services } from "./context.ts";

/** `services` is a function because the Memory agent is made before the rest. */
export function memoryPort(_services: () => Services): MemoryPort {
  return { async store() {}, recall: async () => [] };
}
