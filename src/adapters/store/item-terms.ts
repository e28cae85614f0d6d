import { assigneeText, isReady, type WorkItem } from "../../domain/items.ts";
import type { ItemFilter } from "../../domain/ports/items-store.ts";

// All that a list can filter by is a term in one inverted index, so any mix of filters has an index to
// start from, on either database. Terms are a stored format: a change here needs a migration.

export const EVERY_ITEM = "*";
const MAX_WORD_CHARS = 32;
const MAX_DESCRIPTION_WORDS = 1000;
const MIN_PREFIX_CHARS = 3;

// Scripts that put no space between words are matched by the character.
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu;

function wordsOf(text: string): string[] {
  const plain = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(UNSPACED, " $& ");
  const words = plain.match(/[\p{L}\p{N}]+/gu) ?? [];
  return [...new Set(words.map((word) => [...word].slice(0, MAX_WORD_CHARS).join("")))];
}

function prefixesOf(word: string): string[] {
  const characters = [...word];
  return characters.map((_, last) => characters.slice(0, last + 1).join("")).slice(MIN_PREFIX_CHARS - 1);
}

export function termsOfFilter(filter: Omit<ItemFilter, "orgId">): string[] {
  const { text, labels = [], assignee, priority, status, ready, board, projectId } = filter;
  const words = wordsOf(text ?? "");
  const fields = Object.entries({ assignee, status, priority, ready, board, project: projectId });
  return [
    // A text with no word in it is in no item.
    ...(text !== undefined && words.length === 0 ? [""] : words),
    ...labels.map((label) => `label:${label.toLowerCase()}`),
    ...fields.flatMap(([name, value]) => (value === undefined ? [] : `${name}:${value}`)),
  ];
}

export function termsOfItem(item: WorkItem): Set<string> {
  const { id, title, description, assignee } = item;
  return new Set([
    EVERY_ITEM,
    ...termsOfFilter({
      ...item,
      text: `${id} ${title}`,
      assignee: assignee ? assigneeText(assignee) : "none",
      ready: isReady(item),
    }),
    ...wordsOf(title).flatMap(prefixesOf),
    ...wordsOf(description).slice(0, MAX_DESCRIPTION_WORDS),
  ]);
}
