import { QueryClient, type UseMutationResult, type UseQueryResult, useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useRef, useState } from "react";
import { toast } from "../ui/toast.tsx";
import { type ActionName, ApiError, call, type InputOf, type ResultOf } from "./client.ts";

export const queries = new QueryClient({
  defaultOptions: {
    // The server may be on this very machine, so the browser's idea of being offline says nothing.
    queries: {
      networkMode: "always",
      retry: (tries, error) => tries < 2 && error instanceof ApiError && error.status === 0,
    },
    mutations: { networkMode: "always" },
  },
});

export const LIVE_MS = 2000;

/** Reads an action's result. With `live` it stays current while the page is in view; a null input reads nothing. */
export function useRead<Name extends ActionName>(
  name: Name,
  input: InputOf<Name> | null,
  { live = false, keepPrevious = false } = {},
): UseQueryResult<ResultOf<Name>, ApiError> {
  return useQuery<ResultOf<Name>, ApiError>({
    queryKey: [name, input],
    queryFn: ({ signal }) => call(name, input as InputOf<Name>, signal),
    enabled: input !== null,
    refetchInterval: live ? LIVE_MS : false,
    placeholderData: keepPrevious ? (previous) => previous as never : undefined,
  });
}

/** Calls an action, then refreshes what is on screen. A failure is a toast, unless a form shows it with `inline`. */
export function useAction<Name extends ActionName>(
  name: Name,
  { inline = false, done }: { inline?: boolean; done?: string } = {},
): UseMutationResult<ResultOf<Name>, ApiError, InputOf<Name>> {
  return useMutation<ResultOf<Name>, ApiError, InputOf<Name>>({
    mutationFn: (input) => call(name, input),
    onSuccess: () => done && toast(done),
    onError: (error) => inline || toast(error.message, "danger"),
    onSettled: () => void queries.invalidateQueries(),
  });
}

/** Script that is fetched apart from its page. Unlike `lazy`, it lets the caller draw what it can meanwhile. */
export function useModule<Module>(name: string, load: () => Promise<Module>, enabled = true): UseQueryResult<Module> {
  return useQuery({
    queryKey: ["module", name],
    queryFn: load,
    enabled,
    staleTime: "static",
    structuralSharing: false,
  });
}

const TYPING_MS = 150;

/** The text once typing has paused, so that a search is not sent for each key. */
export function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), TYPING_MS);
    return () => clearTimeout(timer);
  }, [text]);
  return settled.trim();
}

const RECONNECT_MS = 1500;

/**
 * Follows a watch route, such as `/v1/runs/ID/watch?follow=true`, giving updates in batches, each event once. After a
 * dropped connection it goes on from the last one. Returns whether it is connected.
 */
export function useStream<Update extends object>(url: string | null, onUpdates: (updates: Update[]) => void): boolean {
  const [connected, setConnected] = useState(true);
  const deliver = useRef(onUpdates);
  deliver.current = onUpdates;

  useEffect(() => {
    if (url === null) return undefined;
    const target = new URL(url, location.origin);
    let source: EventSource;
    let batch: Update[] = [];
    let flush: number | undefined;
    let retry: number | undefined;
    const open = (): void => {
      source = new EventSource(target);
      source.onopen = () => setConnected(true);
      source.onmessage = ({ data, lastEventId }) => {
        if (lastEventId) target.searchParams.set("after", lastEventId);
        batch.push(JSON.parse(data));
        flush ??= window.setTimeout(() => {
          const updates = batch;
          [batch, flush] = [[], undefined];
          deliver.current(updates);
        }, 40);
      };
      // The browser's own retry gives up for good on any HTTP error, such as a proxy's while the server restarts.
      source.onerror = () => {
        source.close();
        setConnected(false);
        retry = window.setTimeout(open, RECONNECT_MS);
      };
    };
    open();
    return () => {
      source.close();
      clearTimeout(flush);
      clearTimeout(retry);
    };
  }, [url]);
  return connected;
}
