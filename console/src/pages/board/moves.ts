import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import type { ItemStatus, ItemView } from "../../../../src/domain/items.ts";
import { call } from "../../api/client.ts";
import { queries } from "../../api/hooks.ts";
import { toast } from "../../ui/toast.tsx";

export interface Move {
  item: ItemView;
  status: ItemStatus;
  /** Unset, it goes last. */
  before: string | undefined;
}

/** A column as it will be once the server has made these moves. */
export function withMoves(items: ItemView[], column: ItemStatus, moves: readonly Move[]): ItemView[] {
  return moves.reduce((shown, { item, status, before }) => {
    const others = shown.filter(({ id }) => id !== item.id);
    if (status !== column) return others;
    const at = others.findIndex(({ id }) => id === before);
    return others.toSpliced(at < 0 ? others.length : at, 0, { ...item, status });
  }, items);
}

/** Moves are shown at once and sent in order. One that fails is simply no longer shown. */
export function useMoves(): [readonly Move[], (move: Move) => void] {
  const [pending, setPending] = useState<readonly Move[]>([]);
  const forget = (move: Move): void => setPending((moves) => moves.filter((each) => each !== move));
  const { mutate } = useMutation({
    scope: { id: "moves" },
    mutationFn: ({ item, status, before }: Move) => call("items.move", { id: item.id, status, before }),
    onSuccess: (_, move) => void queries.invalidateQueries({ queryKey: ["items"] }).then(() => forget(move)),
    onError(error, move) {
      forget(move);
      toast(`${move.item.id} was not moved. ${error.message}`, "danger");
    },
  });
  return [
    pending,
    (move) => {
      setPending((moves) => [...moves, move]);
      mutate(move);
    },
  ];
}
