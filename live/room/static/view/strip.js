// The strip between the stations, which both views draw. Readings come a few times a second; head and tail move between.

const RAMP = [
  [780, [122, 16, 10]],
  [860, [214, 52, 14]],
  [930, [255, 112, 22]],
  [1000, [255, 172, 48]],
  [1080, [255, 232, 150]],
];
const UNKNOWN = [170, 176, 182];
const LEAD_IN_M = 22;
const RUN_OUT_M = 34;

export const TONES = { high: "#e5393a", medium: "#f28c0f", low: "#f0cf2e" };
export const CHOSEN = "#4db2ee";
export const RAMP_ENDS_C = [RAMP[0][0], RAMP.at(-1)[0]];

/** Red, green and blue from 0 to 255. Strip of unknown temperature is grey. */
export function heat(celsius) {
  if (celsius == null) return UNKNOWN;
  const above = RAMP.findIndex(([each]) => each > celsius);
  if (above <= 0) return RAMP.at(above)[1];
  const [[lowC, low], [highC, high]] = [RAMP[above - 1], RAMP[above]];
  return low.map((part, index) => part + ((high[index] - part) * (celsius - lowC)) / (highC - lowC));
}

export const heatCss = (celsius) => `rgb(${heat(celsius).map(Math.round)})`;

export class Strip {
  /** A span leads from each station to the next. Its strip lies from `tail` to `head`, as shares of its length. */
  constructor(stations) {
    const places = [stations[0].x_m - LEAD_IN_M, ...stations.map((each) => each.x_m), stations.at(-1).x_m + RUN_OUT_M];
    this.spans = places.slice(1).map((toM, index) => ({ fromM: places[index], toM, head: 0, tail: 0, travelM: 0 }));
  }

  get isInMill() {
    return this.spans.some((span) => span.head > span.tail);
  }

  advance(frame, seconds) {
    this.spans.forEach((span, index) => {
      const before = frame.stations[Math.max(index - 1, 0)];
      const after = frame.stations[index];
      if (before.has_strip) Object.assign(span, { speedMps: before.speed_mps, fromC: before.strip_c, thicknessMm: before.thickness_mm });
      span.toC = (after?.has_strip ? after.strip_c : null) ?? span.fromC;
      const stepM = (span.speedMps ?? 5) * seconds;
      const step = (stepM * frame.pace) / (span.toM - span.fromM);
      const isThrough = (after ?? frame.stations.at(-1)).has_strip && (after || span.wasFed === undefined);
      span.travelM += stepM;
      if (before.has_strip) {
        span.head = isThrough ? 1 : Math.min(1, (span.wasFed ? span.head : 0) + step);
        span.tail = 0;
      } else if (after?.has_strip) {
        Object.assign(span, { head: 1, tail: Math.min(0.95, span.tail + step) });
      } else {
        span.tail = after ? span.head : Math.min(span.head, span.tail + step);
      }
      span.wasFed = before.has_strip;
    });
  }
}
