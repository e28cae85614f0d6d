import { type KeyboardEvent, type ReactNode, useRef, useState } from "react";
import type { ItemStatus, ItemView } from "../../../../src/domain/items.ts";
import { useSession } from "../../app/session.ts";
import { Column } from "./Column.tsx";
import { useMoves } from "./moves.ts";
import type { Filter } from "./paging.ts";
import { STATUS_NAMES, STATUSES } from "./words.ts";

const STEPS: Record<string, { across: number; down: number }> = {
  ArrowLeft: { across: -1, down: 0 },
  ArrowRight: { across: 1, down: 0 },
  ArrowUp: { across: 0, down: -1 },
  ArrowDown: { across: 0, down: 1 },
};

export function Board({ filter, onAdd }: { filter: Filter; onAdd(status: ItemStatus): void }): ReactNode {
  const movable = useSession().can("work");
  const [moves, move] = useMoves();
  const [focused, setFocused] = useState<string>();
  const [dragged, setDragged] = useState<ItemView>();
  const [said, say] = useState("");
  const shown = useRef(new Map<ItemStatus, ItemView[]>()).current;
  const itemsOf = (status: ItemStatus): ItemView[] => shown.get(status) ?? [];

  function place(item: ItemView, status: ItemStatus, index: number): void {
    if (status === item.status && itemsOf(status)[index]?.id === item.id) return;
    const others = itemsOf(status).filter(({ id }) => id !== item.id);
    if (index < 0 || index > others.length) return;
    move({ item, status, before: others[index]?.id });
    say(`${item.id} moved to ${STATUS_NAMES[status]}, place ${index + 1}`);
  }

  function onKey(event: KeyboardEvent, item: ItemView, index: number): void {
    const step = STEPS[event.key];
    if (!step || event.metaKey || event.ctrlKey || event.altKey) return;
    event.preventDefault();
    const at = STATUSES.indexOf(item.status);
    if (event.shiftKey) {
      const status = STATUSES[at + step.across];
      // At the top of another column it stays in sight, however long that is.
      if (status && movable) place(item, status, step.across === 0 ? index + step.down : 0);
      return;
    }
    const ahead = step.across > 0 ? STATUSES.slice(at + 1) : STATUSES.slice(0, at).reverse();
    const items = step.across === 0 ? itemsOf(item.status) : ahead.map(itemsOf).find(({ length }) => length > 0);
    setFocused((items?.[Math.min(index + step.down, items.length - 1)] ?? item).id);
  }

  return (
    <section className="board" aria-label="Columns" tabIndex={0}>
      {STATUSES.map((status) => (
        <Column
          key={status}
          {...{ filter, status, moves, shown, focused, dragged, movable, onKey }}
          onFocused={setFocused}
          onDragged={setDragged}
          onDrop={place}
          onAdd={() => onAdd(status)}
        />
      ))}
      <span className="visually-hidden" role="status">
        {said}
      </span>
    </section>
  );
}
