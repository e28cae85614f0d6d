import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { useEffect, useMemo } from "react";
import type { ItemStatus, ItemView } from "../../../../src/domain/items.ts";
import { call, type InputOf } from "../../api/client.ts";
import { LIVE_MS } from "../../api/hooks.ts";

export type Filter = Omit<InputOf<"items.board">, "after" | "limit">;

const FIRST_PAGE = 40;
const LATER_PAGE = 200;
/** The next page is asked for this many rows before it is needed. */
const ROWS_AHEAD = 20;

export interface Paged {
  /** Undefined until the first page has come. */
  items: ItemView[] | undefined;
  /** Of a column, the pages that have not come included. */
  count: number;
  error: Error | null;
  retry(): void;
  /** Set when there is a next page and nothing is being fetched. */
  more: (() => void) | undefined;
}

/** A column in its order or, with no column, the list of items. What has been read stays current. */
export function useItems(filter: Filter, column?: ItemStatus): Paged {
  const query = useInfiniteQuery({
    queryKey: ["items", filter, column],
    initialPageParam: undefined as string | undefined,
    async queryFn({ pageParam: after, signal }) {
      const limit = after ? LATER_PAGE : FIRST_PAGE;
      const input = { ...filter, after, limit };
      const { items = [], count = 0 } = column
        ? {
            ...(await call("items.board", { ...input, status: column }, signal)).columns.find(
              ({ status }) => status === column,
            ),
          }
        : { items: await call("items.list", input, signal) };
      return { items, count, next: items.length === limit ? items.at(-1)?.id : undefined };
    },
    getNextPageParam: ({ next }) => next,
    // A refresh reads every page again, so a long scroll refreshes less often.
    refetchInterval: ({ state }) => LIVE_MS * (state.data?.pages.length ?? 1),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const pages = query.data?.pages;
  // An item that moves between the reads of two pages is in both.
  const items = useMemo(
    () => pages && [...new Map(pages.flatMap((page) => page.items).map((item) => [item.id, item])).values()],
    [pages],
  );
  return {
    items,
    count: pages?.[0]?.count ?? 0,
    error: query.error,
    retry: query.refetch,
    more: query.hasNextPage && !query.isFetching && !query.isError ? query.fetchNextPage : undefined,
  };
}

export function useMoreNearEnd({ items = [], more }: Paged, lastDrawn = 0): void {
  const near = lastDrawn + ROWS_AHEAD >= items.length;
  useEffect(() => {
    if (near) more?.();
  }, [near, more]);
}
