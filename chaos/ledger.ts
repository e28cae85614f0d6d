export interface Write {
  entry: string;
  /** Only for a keyed write. */
  key?: string;
}

/** The outside world. Like a payment service, it takes a key once, and anything without one as often as it comes. */
export class Ledger {
  readonly counts = new Map<string, number>();
  readonly approved = new Set<string>();
  readonly beforeApproval = new Set<string>();
  resent = 0;
  private readonly keys = new Set<string>();

  write({ entry, key }: Write): void {
    if (key !== undefined && this.keys.has(key)) {
      this.resent++;
      return;
    }
    if (key !== undefined) this.keys.add(key);
    if (!this.approved.has(entry)) this.beforeApproval.add(entry);
    this.counts.set(entry, (this.counts.get(entry) ?? 0) + 1);
  }
}
