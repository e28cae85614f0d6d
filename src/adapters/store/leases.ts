import { type RawBuilder, sql } from "kysely";

// Machines' clocks may disagree, so leases are kept by the database's. A caller's time crosses over as a distance from now.

export const fromNow = (time: number): number => time - Date.now();

export const leaseEnd = (distance: number): RawBuilder<number> => sql`reeve_now() + ${distance}`;

/** With no owner, `lease_until` is only a time to wake at, so there is no late heartbeat to allow for. */
export const leaseIsOver = (distance: number): RawBuilder<boolean> =>
  sql`(lease_until = 0 or lease_until <= ${distance} + case when lease_owner is null then reeve_now() else reeve_lease_cutoff() end)`;
