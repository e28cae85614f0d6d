import type { ReactNode } from "react";
import { Link } from "wouter";
import { describeRule } from "../../../../src/domain/behavior-rules.ts";
import type { BehaviorView } from "../../../../src/domain/behaviors.ts";
import { revealHidden } from "../../../../src/domain/text.ts";
import { isBelow } from "../../../../src/domain/trust.ts";
import { useRead } from "../../api/hooks.ts";
import { useParam } from "../../app/address.ts";
import { links } from "../../app/links.ts";
import { useSession } from "../../app/session.ts";
import { Badge } from "../../ui/controls.tsx";
import { Facts, Page, Section, Table } from "../../ui/layout.tsx";
import { Markdown } from "../../ui/Markdown.tsx";
import { Loaded } from "../../ui/states.tsx";
import { TextChanges } from "../../ui/TextChanges.tsx";
import { Exact, Time, TrustBadge } from "../../ui/values.tsx";
import { Decisions } from "./Decisions.tsx";
import { Effect } from "./Effect.tsx";
import { BehaviorBadge, describeConditions, textOf } from "./words.tsx";

export function BehaviorPage({ id }: { id: string }): ReactNode {
  const project = useSession().project?.id;
  const [asked] = useParam("version");
  const query = useRead("behaviors.show", { id, project, version: Number(asked) || undefined });
  const behavior = query.data;
  return (
    <Page
      title={behavior?.name ?? "Behavior"}
      parent={{ title: "Behaviors", href: "/behaviors" }}
      badge={behavior && <BehaviorBadge behavior={behavior} />}
      actions={behavior && <Decisions behavior={behavior} />}
    >
      <Loaded query={query}>{(shown) => <Version behavior={shown} />}</Loaded>
    </Page>
  );
}

export function Origin({ behavior: { version, versions, proposals, origin } }: { behavior: BehaviorView }): ReactNode {
  const { label, createdBy } = versions.find((each) => each.version === version) ?? {};
  const [first, ...others] = proposals.filter((each) => each.version === version);
  const proposed = first?.outcome === "merged" ? undefined : first;
  const repeats = others.length + (first && !proposed ? 1 : 0);
  return (
    <span>
      {proposed ? <Link href={links.run(proposed.runId)}>An agent's proposal</Link> : createdBy}
      {proposed?.basedOn && (
        <>
          , learned from <Link href={links.run(proposed.basedOn)}>a run</Link>
        </>
      )}
      {!proposed && origin && ", by import"}
      {repeats > 0 && `, and proposed by ${repeats} more`} {label && <TrustBadge trust={label.trust} />}
    </span>
  );
}

function lines(texts: string[]): ReactNode {
  return texts.length > 0 && <span className="prewrap">{revealHidden(texts.join("\n"))}</span>;
}

function Version({ behavior }: { behavior: BehaviorView }): ReactNode {
  const project = useSession().project?.id;
  const { id, version, approvedVersion, versions } = behavior;
  const { label, comments = [], decision } = versions.find((each) => each.version === version) ?? {};
  const base = approvedVersion !== null && approvedVersion !== version ? approvedVersion : version - 1;
  const earlier = useRead("behaviors.show", base > 0 ? { id, project, version: base } : null).data;

  return (
    <>
      {label && isBelow(label.trust, "standard") && version !== approvedVersion && (
        <p className="note" data-tone="warning">
          Its author had read {label.trust} text. Once it is approved, agents take it as your word, so read all of it.
        </p>
      )}
      {decision?.verdict === "rejected" && (
        <p className="note prewrap" data-tone="neutral">
          {decision.by} rejected this version{decision.reason ? `: ${decision.reason}` : "."}
        </p>
      )}
      <Facts
        rows={[
          ["When", lines([behavior.description])],
          ["Applies", lines([describeConditions(behavior.conditions)])],
          ["Reeve checks", lines(behavior.rules.map((rule) => `${describeRule(rule)}.`))],
          ["Examples", lines(behavior.examples)],
          ["For", behavior.projectId ? "This project" : "The whole org"],
          ["From", <Origin key="origin" behavior={behavior} />],
          ["Sources", label?.sources.join(", ")],
          ["File", behavior.origin?.file],
        ]}
      />
      <Section title={`Instruction, version ${version}`}>
        <Exact value={behavior.instruction} />
      </Section>
      {earlier && (
        <Section title={`Changes from version ${base}${base === approvedVersion ? ", which is in force" : ""}`}>
          <TextChanges before={textOf(earlier)} after={textOf(behavior)} />
        </Section>
      )}
      {comments.length > 0 && (
        <Section title="What a Teacher says">
          {comments.map(({ runId, text }) => (
            <div key={runId} className="card">
              <Markdown text={text} />
            </div>
          ))}
        </Section>
      )}
      <Effect id={id} />
      <Section title="Versions">
        <Table
          label="Versions"
          rows={versions.toSorted((a, b) => b.version - a.version)}
          keyOf={(row) => String(row.version)}
          hrefOf={(row) => `${links.behavior(id)}?version=${row.version}`}
          columns={[
            {
              title: "Version",
              kind: "main",
              cell: (row) => `Version ${row.version}${row.version === version ? " (shown)" : ""}`,
            },
            {
              title: "Decision",
              cell: (row) =>
                row.version === approvedVersion ? (
                  <Badge tone="success">In force</Badge>
                ) : (
                  row.decision && `${row.decision.verdict} by ${row.decision.by}`
                ),
            },
            { title: "Trust", kind: "extra", cell: (row) => <TrustBadge trust={row.label.trust} /> },
            { title: "Added", kind: "extra", cell: (row) => <Time at={row.createdAt} /> },
          ]}
        />
      </Section>
    </>
  );
}
