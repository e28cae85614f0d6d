import { useVirtualizer } from "@tanstack/react-virtual";
import { type ReactNode, useRef } from "react";
import { Link, useSearch } from "wouter";
import { links } from "../../app/links.ts";
import { Empty, ErrorNote, Loading } from "../../ui/states.tsx";
import { Time } from "../../ui/values.tsx";
import { AssigneeMark, ItemBadges, PriorityMark, StatusMark } from "./marks.tsx";
import { type Filter, useItems, useMoreNearEnd } from "./paging.ts";

const ROW_PX = 38;

export function ItemList({ filter }: { filter: Filter }): ReactNode {
  const search = useSearch();
  const paged = useItems(filter);
  const { items, error, retry } = paged;
  const scroller = useRef<HTMLDivElement>(null);
  const rows = useVirtualizer({
    count: items?.length ?? 0,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_PX,
    overscan: 10,
    useFlushSync: false,
  });
  const drawn = rows.getVirtualItems();
  useMoreNearEnd(paged, drawn.at(-1)?.index);

  return (
    <div className="item-list" ref={scroller}>
      {!items && (error ? <ErrorNote error={error} retry={retry} /> : <Loading />)}
      {items?.length === 0 && <Empty title="No items match" />}
      <ul className="virtual-rows" aria-label="Items, newest first" style={{ height: rows.getTotalSize() }}>
        {drawn.map(({ index, start }) => {
          const item = items?.[index];
          return (
            item && (
              <li key={item.id} style={{ translate: `0 ${start}px`, height: ROW_PX }}>
                <Link className="row" href={`${links.item(item.id)}${search && `?${search}`}`} data-row>
                  <PriorityMark priority={item.priority} />
                  <span className="muted nowrap item-id">{item.id}</span>
                  <StatusMark status={item.status} />
                  <span className="grow truncate">{item.title}</span>
                  <ItemBadges item={item} />
                  <AssigneeMark assignee={item.assignee} />
                  <Time at={item.updatedAt} />
                </Link>
              </li>
            )
          );
        })}
      </ul>
    </div>
  );
}
