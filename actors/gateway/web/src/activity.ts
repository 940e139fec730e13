// The queue's counts over time: from the node at first, and then carried on here.

import { get } from "./api";
import { live } from "./live";

export interface Totals {
  idle: number;
  running: number;
  held: number;
}

export interface Point extends Totals {
  time: number;
  finished: number;
}

/** As many as the node sends. */
export const steps = 120;

export class Activity {
  points: Point[] = [];
  private stepRead = 0;
  private seq = 0;
  /** The node's clock less the browser's. */
  private skew = 0;
  private updated = 0;
  private finished: number[] = [];

  constructor(signal: AbortSignal) {
    live.events.listen(
      ({ event, seq }) => event === "terminated" && !document.hidden && this.finished.push(seq),
      signal,
    );
    const forget = () => {
      this.updated = 0;
    };
    live.statuses.listen(forget, signal);
    document.addEventListener("visibilitychange", forget, { signal });
  }

  async update(step: number, { idle, running, held }: Totals): Promise<void> {
    const clock = () => Date.now() / 1000;
    if (step !== this.stepRead || clock() - this.updated > 20) {
      const past = await get<{ now: number; seq: number; points: Point[] }>("/v1/activity", { step });
      this.points = past.points;
      this.seq = past.seq;
      this.skew = past.now - clock();
      this.stepRead = step;
    }
    this.updated = clock();
    let last = this.points[this.points.length - 1];
    while (last && last.time + step <= clock() + this.skew) {
      last = { ...last, time: last.time + step, finished: 0 };
      this.points.push(last);
    }
    const finished = this.finished.filter((seq) => seq > this.seq).length;
    if (last) Object.assign(last, { idle, running, held, finished: last.finished + finished });
    this.finished = [];
    this.points = this.points.slice(-steps);
  }
}
