import { sha256 } from "./json.ts";

/** A folder, or a git URL with its ref. */
export interface ProjectSource {
  location: string;
  ref?: string;
}

export interface ProjectRecord {
  id: string;
  orgId: string;
  name: string;
  /** What the ids of its new items start with. */
  key: string;
  /** Unset, its runs work on the working folder. */
  source?: ProjectSource;
  /** The first is the default. */
  boards: string[];
  /** How many different people must approve a plan or a call. Unset, one. */
  approvers?: number;
  archived: boolean;
  createdAt: number;
}

export const DEFAULT_BOARD = "main";
export const PROJECT_KEY = /^[A-Z][A-Z0-9]{0,9}$/;
const MAX_SUGGESTED_KEY_CHARS = 5;

export function projectIdOf(orgId: string, location: string): string {
  return `project_${sha256(`${orgId}\n${location}`).slice(0, 16)}`;
}

export function suggestedName(location: string): string {
  const last = location.split(/[/:]/).findLast((part) => part !== "" && part !== ".git");
  return last?.replace(/\.git$/, "") ?? "project";
}

/** `shop` gives SHOP, and `billing-api-server` gives BAS. */
export function suggestedKey(name: string): string {
  const plain = name.normalize("NFKD").replace(/\p{M}/gu, "").toUpperCase();
  const words = plain.match(/[A-Z][A-Z0-9]*/g) ?? ["ITEM"];
  const letters = words.length > 1 ? words.map((word) => word.charAt(0)) : words;
  return letters.join("").slice(0, MAX_SUGGESTED_KEY_CHARS);
}
