// Every evaluation: npm run eval -- DATA_FOLDER [guardian|search|router...]
import { existsSync } from "node:fs";
import { join } from "node:path";
import { evaluateGuardian } from "./guardian-report.ts";
import { evaluateRouter } from "./router-report.ts";
import { evaluateSearch } from "./search-quality.ts";

const EVALUATIONS: Record<string, { data: string; run(folder: string): string | Promise<string> }> = {
  guardian: { data: "prompt-injection", run: evaluateGuardian },
  search: { data: "tool-routing", run: evaluateSearch },
  router: { data: "out-of-scope-chat", run: evaluateRouter },
};

const [folder = join("..", "shared", "data"), ...named] = process.argv.slice(2);
const chosen = Object.entries(EVALUATIONS).filter(([name]) => named.length === 0 || named.includes(name));
const missing = chosen.map(([, { data }]) => join(folder, data)).filter((path) => !existsSync(path));
if (chosen.length === 0 || missing.length > 0) {
  console.error(`Usage: npm run eval -- DATA_FOLDER [${Object.keys(EVALUATIONS).join("|")}...]`);
  if (missing.length > 0)
    console.error(`The data is not in this repository, and was not found at: ${missing.join(", ")}`);
  process.exit(2);
}
for (const [name, { data, run }] of chosen) console.log(`## ${name}\n\n${await run(join(folder, data))}\n`);
