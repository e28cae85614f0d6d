import { resolve } from "node:path";
import envPaths from "env-paths";

export function resolveHome(env: Readonly<Record<string, string | undefined>>): string {
  return resolve(env.REEVE_HOME || envPaths("reeve", { suffix: "" }).data);
}
