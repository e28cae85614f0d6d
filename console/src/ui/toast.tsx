import { type ReactNode, useSyncExternalStore } from "react";
import type { Tone } from "./controls.tsx";
import { Message } from "./values.tsx";

let toasts: readonly { id: number; text: string; tone: Tone }[] = [];
let nextId = 0;
const listeners = new Set<() => void>();

function set(next: typeof toasts): void {
  toasts = next;
  for (const listener of listeners) listener();
}

export function toast(text: string, tone: Tone = "success"): void {
  const id = nextId++;
  set([...toasts.slice(-2), { id, text, tone }]);
  setTimeout(() => set(toasts.filter((shown) => shown.id !== id)), tone === "danger" ? 10_000 : 3000);
}

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}

export function Toasts(): ReactNode {
  return (
    <div className="toasts" role="status" data-react-aria-top-layer="true">
      {useSyncExternalStore(subscribe, () => toasts).map(({ id, text, tone }) => (
        <div key={id} className="note prewrap" data-tone={tone}>
          <span>
            <Message text={text} />
          </span>
        </div>
      ))}
    </div>
  );
}
