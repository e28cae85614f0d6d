import type { ReactNode } from "react";
import type { Plan, Task } from "../../../../src/domain/plan.ts";
import type { PlanView } from "../../../../src/domain/views.ts";
import { useRead } from "../../api/hooks.ts";
import { useParam } from "../../app/address.ts";
import { Pieces } from "../../diff/Pieces.tsx";
import { markWords } from "../../diff/words.ts";
import { Choice } from "../../ui/forms.tsx";
import { Facts, Section } from "../../ui/layout.tsx";
import { Loaded } from "../../ui/states.tsx";
import { textOf } from "../inbox/call-parts.tsx";
import { budgetInWords, callsOf, hostsOf } from "./Permissions.tsx";
import { actorOf, timingOf } from "./PlanTasks.tsx";

const MAX_CHANGES = 200;

function taskInWords(task: Task): string {
  const body =
    "tool" in task ? Object.entries(task.params).map(([name, value]) => `${name}: ${textOf(value)}`) : [task.goal];
  return [[actorOf(task), timingOf(task)].filter(Boolean).join(", "), ...body].join("\n");
}

/** A plan's parts by name, each as the statements that it makes. */
function partsOf({ summary, grant, checks, setup, tasks }: Plan): Map<string, string[]> {
  return new Map([
    ["Summary", [summary]],
    ["Change files", grant.write],
    ["Run commands", grant.commands],
    ["Make these calls", callsOf(grant)],
    ["Use these tools", grant.tools],
    ["Reach hosts", [...hostsOf(grant), ...setup.hosts]],
    ["Spend up to", [budgetInWords(grant.budget)]],
    ["Setup", setup.commands],
    ["Checks", checks],
    ...tasks.map((task): [string, string[]] => [`Task ${task.id}`, [taskInWords(task)]]),
  ]);
}

function missingFrom(others: readonly string[] = [], values: readonly string[] = []): string {
  const known = new Set(others);
  return values.filter((value) => !known.has(value)).join("\n");
}

function Change({ removed, added }: { removed: string; added: string }): ReactNode {
  const [before, after] = removed && added ? markWords(removed, added) : [[{ text: removed }], [{ text: added }]];
  return (
    <>
      {removed && (
        <div className="diff-text" data-line="removed" data-sign="−">
          <Pieces pieces={before} />
        </div>
      )}
      {added && (
        <div className="diff-text" data-line="added" data-sign="+">
          <Pieces pieces={after} />
        </div>
      )}
    </>
  );
}

function Difference({ from, to }: { from: Plan; to: Plan }): ReactNode {
  const [before, after] = [partsOf(from), partsOf(to)];
  const changes = [...new Set([...after.keys(), ...before.keys()])]
    .map((name) => ({
      name,
      removed: missingFrom(after.get(name), before.get(name)),
      added: missingFrom(before.get(name), after.get(name)),
    }))
    .filter(({ removed, added }) => removed || added);
  if (changes.length === 0) return <p className="muted">The two versions say the same.</p>;
  return (
    <>
      <Facts
        rows={changes.slice(0, MAX_CHANGES).map(({ name, ...change }) => [name, <Change key={name} {...change} />])}
      />
      {changes.length > MAX_CHANGES && <p className="muted">{changes.length - MAX_CHANGES} more tasks differ.</p>}
    </>
  );
}

export function VersionChanges({ plan }: { plan: PlanView }): ReactNode {
  const [asked, setSince] = useParam("since");
  const earlier = plan.versions
    .slice(0, -1)
    .map(({ version }) => ({ id: String(version), label: `Since version ${version}` }));
  const since = earlier.find(({ id }) => id === asked)?.id ?? String(plan.version - 1);
  const other = useRead("plans.show", { id: plan.id, version: Number(since) });
  const feedback = plan.versions.at(-1)?.feedback;
  return (
    <Section
      title={earlier.length > 1 ? "What changed" : "What changed since version 1"}
      actions={
        earlier.length > 1 && <Choice label="Compare" hideLabel options={earlier} value={since} onChange={setSince} />
      }
    >
      <div className="card stack">
        {feedback && <p className="muted prewrap">In answer to: “{feedback}”</p>}
        <Loaded query={other}>{(from) => <Difference from={from} to={plan} />}</Loaded>
      </div>
    </Section>
  );
}
