import { defaultRangeExtractor, type Range, useVirtualizer } from "@tanstack/react-virtual";
import { Plus } from "lucide-react";
import {
  type DragEvent,
  type KeyboardEvent,
  memo,
  type ReactNode,
  useCallback,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
} from "react";
import { Link, useSearch } from "wouter";
import type { ItemStatus, ItemView } from "../../../../src/domain/items.ts";
import { links } from "../../app/links.ts";
import { IconButton } from "../../ui/controls.tsx";
import { ErrorNote, Loading } from "../../ui/states.tsx";
import { AssigneeMark, ItemBadges, PriorityMark, StatusMark } from "./marks.tsx";
import { type Move, withMoves } from "./moves.ts";
import { type Filter, useItems, useMoreNearEnd } from "./paging.ts";
import { STATUS_NAMES } from "./words.ts";

const USUAL_CARD_PX = 92;

interface Props {
  filter: Filter;
  status: ItemStatus;
  moves: readonly Move[];
  /** Where each column leaves what it shows, for moves that cross columns. */
  shown: Map<ItemStatus, ItemView[]>;
  focused: string | undefined;
  dragged: ItemView | undefined;
  movable: boolean;
  onFocused(id: string | undefined): void;
  onDragged(item: ItemView | undefined): void;
  onDrop(item: ItemView, status: ItemStatus, index: number): void;
  onKey(event: KeyboardEvent, item: ItemView, index: number): void;
  onAdd(): void;
}

const CardFace = memo(function CardFace({ item }: { item: ItemView }): ReactNode {
  return (
    <>
      <span className="row">
        <PriorityMark priority={item.priority} />
        <span className="muted nowrap item-id">{item.id}</span>
        <AssigneeMark assignee={item.assignee} />
      </span>
      <span className="board-card-title">{item.title}</span>
      <ItemBadges item={item} />
    </>
  );
});

export function Column({ filter, status, moves, shown, focused, dragged, movable, ...on }: Props): ReactNode {
  const search = useSearch();
  const paged = useItems(filter, status);
  const items = useMemo(() => withMoves(paged.items ?? [], status, moves), [paged.items, status, moves]);
  const scroller = useRef<HTMLDivElement>(null);
  const [gap, setGap] = useState<number>();
  // The card that has the focus, or is being dragged, stays in the page however far the column scrolls.
  const held = items.findIndex(({ id }) => id === (dragged?.id ?? focused));
  const rows = useVirtualizer({
    count: items.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => USUAL_CARD_PX,
    getItemKey: useCallback((index: number) => items[index]?.id ?? index, [items]),
    overscan: 3,
    useFlushSync: false,
    rangeExtractor: useCallback(
      (range: Range) =>
        [...new Set([...defaultRangeExtractor(range), ...(held < 0 ? [] : [held])])].sort((a, b) => a - b),
      [held],
    ),
  });
  const drawn = rows.getVirtualItems();
  useMoreNearEnd(paged, drawn.at(-1)?.index);
  useLayoutEffect(() => void shown.set(status, items), [shown, status, items]);
  useLayoutEffect(() => {
    const card = scroller.current?.querySelector<HTMLElement>(`[data-index="${held}"] a`);
    // Focusing scrolls, which should follow this person's moves and not other people's.
    if (focused !== undefined && (card !== document.activeElement || moves.length > 0)) card?.focus();
  }, [focused, held, moves]);

  /** The number of cards above the pointer. */
  function gapAt({ clientY }: DragEvent): number {
    const { scrollTop = 0 } = scroller.current ?? {};
    const y = clientY - (scroller.current?.getBoundingClientRect().top ?? 0) + scrollTop;
    const row = rows.getVirtualItemForOffset(y);
    return row ? row.index + Number(y > row.start + row.size / 2) : 0;
  }

  const name = STATUS_NAMES[status];
  const count = paged.count + items.length - (paged.items?.length ?? 0);
  return (
    <section
      className="board-column"
      aria-label={name}
      data-over={(dragged && gap !== undefined) || undefined}
      onDragOver={(event) => {
        if (!dragged) return;
        event.preventDefault();
        setGap(gapAt(event));
      }}
      onDragLeave={() => setGap(undefined)}
      onDrop={(event) => {
        event.preventDefault();
        const index = gapAt(event);
        if (dragged) on.onDrop(dragged, status, held >= 0 && held < index ? index - 1 : index);
        on.onDragged(undefined);
        setGap(undefined);
      }}
    >
      <div className="row board-column-head">
        <StatusMark status={status} silent />
        <h2 className="grow">
          {name} <span className="muted">{paged.items && count.toLocaleString()}</span>
        </h2>
        {movable && <IconButton label={`Add to ${name}`} icon={Plus} onPress={on.onAdd} />}
      </div>
      <div className="board-cards" ref={scroller}>
        {!paged.items && (paged.error ? <ErrorNote error={paged.error} retry={paged.retry} /> : <Loading />)}
        <ul className="virtual-rows" style={{ height: rows.getTotalSize() }}>
          {drawn.map(({ index, start }) => {
            const item = items[index];
            const last = gap === items.length && index === gap - 1;
            return (
              item && (
                <li
                  key={item.id}
                  ref={rows.measureElement}
                  data-index={index}
                  data-gap={dragged && (gap === index ? "above" : last ? "below" : undefined)}
                  aria-setsize={count}
                  aria-posinset={index + 1}
                  style={{ translate: `0 ${start}px` }}
                >
                  <Link
                    className="board-card"
                    href={`${links.item(item.id)}${search && `?${search}`}`}
                    data-row
                    data-dragged={dragged?.id === item.id || undefined}
                    draggable={movable}
                    onDragStart={() => on.onDragged(item)}
                    onDragEnd={() => on.onDragged(undefined)}
                    onFocus={() => on.onFocused(item.id)}
                    onBlur={() => on.onFocused(undefined)}
                    onKeyDown={(event) => on.onKey(event, item, index)}
                  >
                    <CardFace item={item} />
                  </Link>
                </li>
              )
            );
          })}
        </ul>
      </div>
    </section>
  );
}
