// One database's tables. A result is a workload's entrants, each with its `samples` or its `error`.
import { figure, printTable } from "./harness.mjs";
import { median } from "./meter.mjs";
import { workloads } from "./workloads.mjs";

const NONE = "–";

function figureOf(entrant, name) {
  if (!entrant || entrant.error || entrant.samples[0][name] === undefined) return undefined;
  return median(entrant.samples.map((sample) => sample[name]));
}

function cell(entrant, name) {
  if (entrant?.error) return "failed";
  const value = figureOf(entrant, name);
  return value === undefined ? NONE : figure(value);
}

/** How many times as good as the peer's figure Reeve's is. */
function lead(row, value, peer) {
  if (value === undefined || !peer) return undefined;
  return row.higherIsBetter ? value / peer.value : peer.value / value;
}

function targetOf({ times, under, atMost }) {
  if (times) return { text: `${times}×`, met: (_, ratio) => (ratio === undefined ? undefined : ratio >= times) };
  if (under) return { text: `under ${under}`, met: (value) => value < under };
  if (atMost) return { text: `at most ${atMost}`, met: (value) => value <= atMost };
  return { text: NONE, met: () => undefined };
}

function comparison(row, entrants) {
  const named = (name) => entrants.filter(({ subject }) => subject === name);
  const both = (texts) => ([...new Set(texts)].length > 1 ? texts.join(" / ") : (texts[0] ?? NONE));
  const [best] = entrants
    .filter(({ peer, error }) => peer && !error)
    .map((entrant) => ({ title: entrant.title, value: figureOf(entrant, row.figure) }))
    .sort((a, b) => (row.higherIsBetter ? b.value - a.value : a.value - b.value));
  const reeve = named("reeve");
  const values = reeve.map((entrant) => figureOf(entrant, row.figure));
  const target = targetOf(row);
  function verdict(value) {
    if (value === undefined) return "failed";
    const met = target.met(value, lead(row, value, best));
    if (met === undefined) return NONE;
    return met ? "met" : "missed";
  }
  const withTool = (name) => reeve.find(({ tool }) => tool === name);
  return [
    `${row.title}, ${row.unit}`,
    cell(withTool("read"), row.figure),
    cell(withTool("write"), row.figure),
    best ? `${best.title} ${figure(best.value)}` : NONE,
    both(named("floor").map((entrant) => cell(entrant, row.figure))),
    both(values.map((value) => lead(row, value, best)?.toFixed(2) ?? NONE)),
    target.text,
    both(values.map(verdict)),
  ];
}

function processorCell(entrant, hasServer) {
  const own = cell(entrant, "cpuMs");
  const server = hasServer ? figureOf(entrant, "serverCpuMs") : undefined;
  return server === undefined ? own : `${own} + ${figure(server)}`;
}

export function printReport(heading, results, hasServer) {
  const entries = Object.entries(results);
  console.log(
    `\n## ${heading}\n\nPairs are read / write. The lead is how many times as good as the best peer Reeve is.`,
  );
  printTable(
    ["Workload", "Reeve, read", "Reeve, write", "Best peer", "Floor", "Lead", "Target", "Result"],
    entries.flatMap(([name, entrants]) => workloads[name].rows.map((row) => comparison(row, entrants))),
  );

  const titles = [...new Set(entries.flatMap(([, entrants]) => entrants.map(({ title }) => title)))];
  console.log(`\nProcessor time in ms${hasServer ? ", as the subject's + Postgres's" : ""}:`);
  printTable(
    ["Workload", ...titles],
    entries.map(([name, entrants]) => [
      `${name}, each ${workloads[name].per}`,
      ...titles
        .map((title) => entrants.find((entrant) => entrant.title === title))
        .map((each) => processorCell(each, hasServer)),
    ]),
  );

  const failures = entries.flatMap(([name, entrants]) =>
    entrants.filter(({ error }) => error).map(({ title, error }) => `- ${title} failed ${name}: ${error}`),
  );
  if (failures.length > 0) console.log(`\n${failures.join("\n")}`);
}
