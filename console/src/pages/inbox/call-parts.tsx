import type { ReactNode } from "react";
import type { Vote } from "../../../../src/domain/inbox.ts";
import type { Json, JsonObject } from "../../../../src/domain/json.ts";
import { revealHidden } from "../../../../src/domain/text.ts";
import type { Label } from "../../../../src/domain/trust.ts";
import { Badge } from "../../ui/controls.tsx";
import { Exact, TrustBadge } from "../../ui/values.tsx";
import "./inbox.css";

export const fieldsOf = (value: Json): JsonObject | undefined =>
  typeof value === "object" && value !== null && !Array.isArray(value) ? value : undefined;

export const textOf = (value: Json): string => (typeof value === "string" ? value : JSON.stringify(value));

/** Paths, commands, hosts and the like, exactly. */
export function Codes({ values }: { values: readonly string[] }): ReactNode {
  return (
    <span className="codes">
      {[...new Set(values)].map((value) => (
        <code key={value} className="prewrap">
          {revealHidden(value)}
        </code>
      ))}
    </span>
  );
}

/** Every argument, whole. */
export function Arguments({ args }: { args: Json }): ReactNode {
  const given = Object.entries(fieldsOf(args) ?? { input: args });
  if (given.length === 0) return <p className="muted">No arguments.</p>;
  return (
    <dl className="facts arguments">
      {given.map(([name, value]) => (
        <div key={name}>
          <dt className="mono">{revealHidden(name)}</dt>
          <dd>
            <Exact value={value === "" ? '""' : value} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

/** What a call gave back. A command's is shown as a terminal would show it. */
export function Result({ content }: { content: Json }): ReactNode {
  const { exitCode, output } = fieldsOf(content) ?? {};
  const isCommand = exitCode !== undefined && typeof output === "string";
  return (
    <Exact
      value={
        isCommand ? `${output.trimEnd()}\nExit code ${exitCode}`.trimStart() : content || textOf(content) || "(nothing)"
      }
    />
  );
}

export function Provenance({ label }: { label: Label }): ReactNode {
  return (
    <span className="codes">
      <TrustBadge trust={label.trust} />
      <Codes values={label.sources} />
    </span>
  );
}

export function Votes({ votes }: { votes: readonly Vote[] }): ReactNode {
  return votes.map(({ by, approves, reason }) => (
    <div key={by} className="vote">
      <Badge tone={approves ? "success" : "danger"}>
        {by === "guardian" ? "Guardian" : "Arbiter"} {approves ? "agrees" : "objects"}
      </Badge>{" "}
      {reason}
    </div>
  ));
}
