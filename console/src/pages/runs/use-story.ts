import { useEffect, useReducer, useRef, useState } from "react";
import type { Update } from "../../../../src/services/watch.ts";
import { queries, useStream } from "../../api/hooks.ts";
import { newStory, type Story, takeUpdate } from "./story.ts";

const REFRESH_MS = 400;

/** Follows a run's journal, and refreshes what else is on the screen about the run as the journal grows. */
export function useStory(id: string | null): { story: Story; connected: boolean } {
  const [story] = useState(newStory);
  const [, redraw] = useReducer((count: number) => count + 1, 0);
  const refresh = useRef<{ timer?: number; busy?: boolean }>({}).current;
  useEffect(() => () => clearTimeout(refresh.timer), [refresh]);

  // One read at a time, and always one more after the last event.
  function refreshSoon(): void {
    if (refresh.busy) return;
    refresh.busy = true;
    refresh.timer = window.setTimeout(async () => {
      const { seq } = story;
      await queries.invalidateQueries({ queryKey: ["runs.show", { id }] });
      refresh.busy = false;
      if (story.seq > seq) refreshSoon();
    }, REFRESH_MS);
  }

  const connected = useStream<Update>(id && `/v1/runs/${encodeURIComponent(id)}/watch?follow=true`, (updates) => {
    const { seq } = story;
    for (const update of updates) takeUpdate(story, update);
    if (story.seq > seq) refreshSoon();
    redraw();
  });
  return { story, connected };
}
