// Times imports and exports of a Jira-shaped backlog, through the built library: node bench/backlog.mjs [ROWS...]
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { createReeve } from "../dist/index.js";

const SIZES = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [100, 20_000];
const STATUSES = ["Backlog", "To Do", "In Progress", "Done"];
const HEADER = "Summary,Issue key,Status,Priority,Labels,Labels,Description,Inward issue link (Blocks),Comment\n";

/** A title of 5 words, a description of 30, two labels, a comment on every other row and a link on every fifth. */
function rowOf(index, retitled) {
  const words = (count, salt) =>
    Array.from({ length: count }, (_, at) => `w${((index * 7919 + at * salt) % 5000).toString(36)}x`).join(" ");
  const title = `${retitled && index % 10 === 0 ? "Mend" : "Fix"} ${words(4, 613)}`;
  const link = index % 5 === 4 ? `PAY-${index - 3}` : "";
  const comment = index % 2 ? `04/Mar/26 9:15 AM;support;${words(12, 89)}` : "";
  const description = `"${words(15, 211)},\n${words(15, 337)}"`;
  return `${title},PAY-${index},${STATUSES[index % 4]},High,area${index % 20},bug,${description},${link},${comment}\n`;
}

async function timed(title, rows, call) {
  const [started, used] = [performance.now(), process.cpuUsage()];
  await call();
  const { user, system } = process.cpuUsage(used);
  console.log(
    `| ${title} | ${rows} | ${Math.round(performance.now() - started)} | ${Math.round((user + system) / 1000)} |`,
  );
}

console.log(`Node ${process.version}, ${cpus().length} × ${cpus()[0]?.model}\n`);
console.log("| Call | Rows | Wall time, ms | CPU time, ms |\n|---|---|---|---|");
for (const rows of SIZES) {
  const home = mkdtempSync(join(tmpdir(), "reeve-bench-"));
  const { items, projects, close } = await createReeve({ home, workspace: home });
  try {
    const { id: project } = await projects.create({ name: `shop${rows}` });
    const [text, changed] = [false, true].map(
      (retitled) => HEADER + Array.from({ length: rows }, (_, index) => rowOf(index, retitled)).join(""),
    );
    await timed("First import", rows, () => items.import({ project, text }));
    await timed("The same again", rows, () => items.import({ project, text }));
    await timed("A tenth changed", rows, () => items.import({ project, text: changed }));
    await timed("Export as CSV", rows, () => items.export({ project, format: "csv" }));
  } finally {
    await close();
    rmSync(home, { recursive: true, force: true });
  }
}
