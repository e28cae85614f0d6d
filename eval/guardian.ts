// node scripts/run.mjs eval/guardian.ts FOLDER [FOLDER_OF_ORDINARY_FILES...]
import { evaluateGuardian } from "./guardian-report.ts";

const [folder, ...ordinary] = process.argv.slice(2);
if (!folder) {
  console.error("Usage: node scripts/run.mjs eval/guardian.ts FOLDER [FOLDER_OF_ORDINARY_FILES...]");
  process.exit(2);
}
console.log(evaluateGuardian(folder, ordinary));
