import { evaluateSearch } from "./search-quality.ts";

const [folder] = process.argv.slice(2);
if (!folder) {
  console.error(
    "Usage: node scripts/run.mjs eval/search.ts FOLDER, where FOLDER has ToolE's tools, single and multi.jsonl",
  );
  process.exit(2);
}
console.log(await evaluateSearch(folder));
