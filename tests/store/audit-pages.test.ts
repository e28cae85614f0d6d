import { expect, test } from "vitest";
import { openReeve } from "../support/reeve.ts";

test("a log of more short streams than one query takes is verified, exported and filtered whole", async () => {
  const { reeve } = await openReeve();
  const plan = { summary: "Read", tasks: [{ id: "read", tool: "read_file", params: { path: "a.txt" } }] };
  const plans = await Promise.all(Array.from({ length: 230 }, () => reeve.plans.create({ plan })));
  const approved = plans.filter((_, at) => at % 100 === 0).map(({ id }) => id);
  for (const id of approved) await reeve.plans.approve({ id });
  const entries = await reeve.audit.list();

  expect(await reeve.audit.verify()).toMatchObject({ ok: true, records: entries.length, faults: [] });
  const lines = await reeve.audit.export();
  const exported = Array.isArray(lines) ? lines.flatMap((line) => (line.kind === "record" ? line.hash : [])) : [];
  expect(exported.sort()).toEqual(entries.map(({ hash }) => hash).sort());

  const approvals = await reeve.audit.list({ decision: "approve" });
  expect(approvals.map(({ stream }) => stream).sort()).toEqual(approved.sort());
  const who = String(approvals[0]?.who);
  expect(await reeve.audit.list({ who })).toEqual(entries.filter((entry) => entry.who === who));
  expect(await reeve.audit.list({ who: who.slice(1) })).toEqual([]);
});
