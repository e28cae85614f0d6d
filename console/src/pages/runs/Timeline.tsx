import { useVirtualizer } from "@tanstack/react-virtual";
import { Bot } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import type { Phase } from "../../../../src/domain/events.ts";
import { excerpt } from "../../../../src/domain/text.ts";
import { Markdown } from "../../ui/Markdown.tsx";
import { Message } from "../../ui/values.tsx";
import { CallRow } from "./CallRow.tsx";
import type { Row } from "./story.ts";

export const PHASES: Record<Phase, string> = {
  planning: "Planning",
  clarifying: "Waiting for an answer",
  executing: "Executing",
  testing: "Checking",
  fixing: "Fixing",
  verifying: "Verifying",
  completed: "Completed",
};

const NEAR_END_PX = 40;
const MAX_NOTE_CHARS = 2000;

interface Props {
  rows: readonly Row[];
  working: boolean;
  /** Whether to say which task each row belongs to. */
  tagged: boolean;
}

export function Timeline({ rows, working, tagged }: Props): ReactNode {
  const scroller = useRef<HTMLDivElement>(null);
  const following = useRef(working);
  const [opened, setOpened] = useState<ReadonlySet<string>>(new Set());
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: (index) => rows[index]?.key ?? index,
    estimateSize: () => 30,
    overscan: 12,
  });
  const height = list.getTotalSize();

  // It keeps to the end of a live run until the reader scrolls back or opens something.
  useLayoutEffect(() => {
    if (following.current) scroller.current?.scrollTo({ top: height });
  }, [height]);
  const lastTop = useRef(0);
  function onScroll({ scrollTop, scrollHeight, clientHeight }: HTMLElement): void {
    if (scrollHeight - scrollTop - clientHeight < NEAR_END_PX) following.current = true;
    else if (scrollTop < lastTop.current) following.current = false;
    lastTop.current = scrollTop;
  }
  function toggle(key: string): void {
    const next = new Set(opened);
    if (!next.delete(key)) next.add(key);
    following.current = false;
    setOpened(next);
  }

  function content(row: Row): ReactNode {
    const tag = tagged && row.task && <span className="task-tag truncate">{row.task}</span>;
    if (row.kind === "call")
      return (
        <CallRow
          call={row.call}
          stopped={!working}
          tag={tag}
          open={opened.has(row.key)}
          onToggle={() => toggle(row.key)}
        />
      );
    if (row.kind === "phase")
      return (
        <div className="row timeline-phase">
          <span className="grow">{PHASES[row.phase]}</span>
          <time>{new Date(row.at).toLocaleTimeString()}</time>
        </div>
      );
    if (row.kind === "note")
      return (
        <div className="row timeline-note" data-tone={row.tone ?? "neutral"}>
          <span className="grow prewrap">
            <Message text={excerpt(row.text, MAX_NOTE_CHARS)} />
          </span>
          {tag}
        </div>
      );
    return (
      <div className="row timeline-words">
        <Bot size={14} className="muted" role="img" aria-label={row.agent} />
        <div className="grow">
          {row.text ? <Markdown text={row.text} /> : <span className="muted">{row.agent} is thinking…</span>}
        </div>
        {tag}
      </div>
    );
  }

  return (
    <section
      className="timeline"
      aria-label="Timeline"
      ref={scroller}
      tabIndex={0}
      onScroll={({ currentTarget }) => onScroll(currentTarget)}
    >
      <div style={{ height }}>
        {list.getVirtualItems().map(({ index, key, start }) => (
          <div key={key} ref={list.measureElement} data-index={index} style={{ translate: `0 ${start}px` }}>
            {content(rows[index] as Row)}
          </div>
        ))}
      </div>
    </section>
  );
}
