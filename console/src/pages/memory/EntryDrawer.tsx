import { type ReactNode, useState } from "react";
import { Link } from "wouter";
import { entriesAmong, type MemoryEntry, type Partition } from "../../../../src/domain/memory.ts";
import { revealHidden } from "../../../../src/domain/text.ts";
import type { InputOf } from "../../api/client.ts";
import { useAction, useRead } from "../../api/hooks.ts";
import { links } from "../../app/links.ts";
import { useSession } from "../../app/session.ts";
import { Button } from "../../ui/controls.tsx";
import { Facts, Section } from "../../ui/layout.tsx";
import { Dialog, Prompt } from "../../ui/overlays.tsx";
import { Loaded } from "../../ui/states.tsx";
import { toast } from "../../ui/toast.tsx";
import { Exact, Time, TrustBadge } from "../../ui/values.tsx";

export const READERS: Record<Partition, string> = {
  internal: "This project",
  public: "The whole org",
  sensitive: "People, never a model",
};

export function EntryDrawer({ id, onClose }: { id: string; onClose(): void }): ReactNode {
  const query = useRead("memory.show", { id });
  return (
    <Dialog shape="drawer" title="Memory entry" onClose={onClose}>
      <Loaded query={query}>{(entry) => <Entry entry={entry} onForgotten={onClose} />}</Loaded>
    </Dialog>
  );
}

function Entry({ entry, onForgotten }: { entry: MemoryEntry; onForgotten(): void }): ReactNode {
  const decides = useSession().can("decide");
  const [asked, ask] = useState<{ what: string; input: InputOf<"memory.forget"> }>();
  const release = useAction("memory.release", { done: "Agents can now recall it." });
  const forget = useAction("memory.forget", { inline: true });
  const { id, status, threats, provenance, expiresAt } = entry;
  const { runId, sources, trust, at } = provenance;
  const signs = <span className="prewrap">{revealHidden(threats.join("\n"))}</span>;

  async function erase(input: InputOf<"memory.forget">): Promise<void> {
    const { length } = (await forget.mutateAsync(input)).forgotten;
    toast(length === 1 ? "1 entry was forgotten." : `${length} entries were forgotten.`);
    onForgotten();
  }

  return (
    <div className="stack loose">
      <div className="stack">
        {status === "quarantined" && (
          <p className="note" data-tone="warning">
            No agent recalls this until a person releases it.
          </p>
        )}
        <Exact value={entry.text} />
        {decides && (
          <div className="row wrap">
            {status === "quarantined" && (
              <Button variant="primary" isPending={release.isPending} onPress={() => release.mutate({ id })}>
                Release
              </Button>
            )}
            <Button variant="danger" onPress={() => ask({ what: "this entry", input: { id } })}>
              Forget this entry
            </Button>
            {runId && (
              <Button onPress={() => ask({ what: "all that this run kept", input: { run: runId } })}>
                Forget all from its run
              </Button>
            )}
          </div>
        )}
      </div>
      <Facts
        rows={[
          [status === "active" ? "Once held because" : "Held because", threats.length > 0 && signs],
          ["Kind", entry.type === "fact" ? "A fact" : "A run's result"],
          ["For", READERS[entry.partition]],
          [
            "Kept by",
            runId ? (
              <Link key="run" href={links.run(runId)}>
                A run
              </Link>
            ) : (
              "A person"
            ),
          ],
          ["Kept", <Time key="at" at={at} />],
          ["Expires", expiresAt ? <Time key="expiry" at={expiresAt} /> : "Never"],
          ["Trust", <TrustBadge key="trust" trust={trust} />],
        ]}
      />
      <Section title="What its author had read">
        {sources.map((source) => {
          const [parent] = entriesAmong([source]);
          const input = { source, project: entry.projectId };
          return (
            <div key={source} className="row">
              <span className="grow mono prewrap">
                {parent ? <Link href={links.memory(parent)}>{source}</Link> : revealHidden(source)}
              </span>
              {decides && (
                <Button
                  variant="quiet"
                  aria-label={`Forget this source: ${source}`}
                  onPress={() => ask({ what: `all that came from ${source}`, input })}
                >
                  Forget this source
                </Button>
              )}
            </div>
          );
        })}
      </Section>
      {asked && (
        <Prompt
          title={`Forget ${asked.what}?`}
          submit="Forget"
          danger
          onSubmit={() => erase(asked.input)}
          onClose={() => ask(undefined)}
        >
          <p>Entries that were derived from it are erased too. This cannot be undone.</p>
        </Prompt>
      )}
    </div>
  );
}
