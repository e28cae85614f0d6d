import type { ReactNode } from "react";
import type { Tally, UsageReport } from "../../../../src/services/usage.ts";

export interface Measure {
  label: string;
  of(tally: Tally): number;
  tick(value: number): string;
  text(tally: Tally): string;
}

const HEIGHT = 160;
const dates = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });

export const dayName = (day: string): string => dates.format(Date.parse(day));

/** A round number at or above the peak, whose half is round too. */
function ceiling(peak: number): number {
  if (peak === 0) return 2;
  const unit = 10 ** Math.floor(Math.log10(peak));
  return Math.ceil(peak / unit / 2) * 2 * unit;
}

interface Props {
  days: UsageReport["days"];
  measure: Measure;
  /** Marks the days whose bars leave unpriced use out. */
  markUnpriced: boolean;
}

export function DayPlot({ days, measure, markUnpriced }: Props): ReactNode {
  const peak = days.reduce((most, day) => (measure.of(day) > measure.of(most) ? day : most));
  const top = ceiling(measure.of(peak));
  const across = (place: number): string => `${(place / days.length) * 100}%`;
  const summary = `${measure.label} by day. The most was ${measure.text(peak)}, on ${dayName(peak.day)}.`;
  const named = [days[0], days[days.length >> 1], days.at(-1)];
  return (
    <div className="usage-plot">
      <div className="usage-scale" aria-hidden>
        {[top, top / 2, 0].map((value) => (
          <span key={value}>{measure.tick(value)}</span>
        ))}
      </div>
      <svg width="100%" height={HEIGHT} role="img" aria-label={summary}>
        {[0, HEIGHT / 2, HEIGHT].map((y) => (
          <line key={y} x1="0" x2="100%" y1={y} y2={y} />
        ))}
        {days.map((day, place) => {
          const height = (measure.of(day) / top) * HEIGHT;
          return (
            <g key={day.day}>
              <title>{`${dayName(day.day)}: ${measure.text(day)}`}</title>
              <rect className="usage-day" x={across(place)} width={across(1)} height={HEIGHT} />
              <rect
                className="usage-bar"
                x={across(place + 0.15)}
                width={across(0.7)}
                y={HEIGHT - height}
                height={height}
                rx={2}
              />
              {markUnpriced && day.unpriced && (
                <circle className="usage-unpriced" cx={across(place + 0.5)} cy={HEIGHT - height - 7} r={3} />
              )}
            </g>
          );
        })}
      </svg>
      <div className="usage-dates" aria-hidden>
        {named.map((day) => day && <span key={day.day}>{dayName(day.day)}</span>)}
      </div>
    </div>
  );
}
