import { figure } from "./harness.mjs";

/** How many times larger the large input is. */
export const GROWTH = 10;
/** Growth counts as faster than the input's only past this much noise. */
const TOLERANCE = 1.25;

const short = (ms) => figure(Number(ms.toPrecision(ms < 10 ? 2 : 3)));

export function growthOf(small, large) {
  const cell = `${short(small)} → ${short(large)} (${(large / small).toFixed(1)}×)`;
  return large > small * GROWTH * TOLERANCE ? `**${cell}**` : cell;
}
