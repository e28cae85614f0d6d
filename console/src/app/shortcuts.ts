import { useEffect, useRef } from "react";

export function isTyping(target: EventTarget | null): boolean {
  return (
    target instanceof Element &&
    target.closest(
      "input:not([type=checkbox], [type=radio]), textarea, select, [contenteditable], [role=listbox], [role=menu]",
    ) !== null
  );
}

/** Single keys, which never fire while someone is typing or a dialog is open. */
export function useShortcuts(handlers: Record<string, (() => void) | undefined>): void {
  const current = useRef(handlers);
  current.current = handlers;
  useEffect(() => {
    const onKey = (event: KeyboardEvent): void => {
      const handler = current.current[event.key];
      const busy = isTyping(event.target) || document.querySelector(".overlay") !== null;
      if (!handler || busy || event.defaultPrevented || event.metaKey || event.ctrlKey || event.altKey) return;
      event.preventDefault();
      handler();
    };
    window.addEventListener("keydown", onKey);
    return () => window.removeEventListener("keydown", onKey);
  }, []);
}

/** J and K move the focus through the page's elements that have `data-row`. */
export function focusRow(step: 1 | -1): void {
  const rows = [...document.querySelectorAll<HTMLElement>("main [data-row]")];
  const at = rows.findIndex((row) => row.contains(document.activeElement));
  rows[at < 0 ? 0 : Math.min(rows.length - 1, Math.max(0, at + step))]?.focus();
}

export const SHORTCUTS: readonly (readonly [string, string])[] = [
  ["⌘K or Ctrl+K", "Go to anything"],
  ["C", "Create a work item"],
  ["/", "Search or filter this page"],
  ["J, K", "Next and previous row"],
  ["Arrows", "Go from card to card on the board"],
  ["Shift+Arrows", "Move a card"],
  ["Esc", "Close"],
  ["?", "Show these shortcuts"],
];
