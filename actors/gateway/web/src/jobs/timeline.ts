import { type Ad, get, numberIn, textIn } from "../api";
import type { JobEvent } from "../live";
import { h } from "../ui/dom";
import { abridged, duration, moment } from "../ui/format";
import { standingAfter, standingOf, successCodeOf } from "./model";

const titles: Record<string, string> = {
  submitted: "Submitted",
  started: "Started",
  evicted: "Evicted",
  terminated: "Finished",
  requeued: "Exited, to run again",
  held: "Held",
  released: "Released",
  removed: "Removed",
  edited: "Edited",
  moved_out: "Moved to another server",
  moved_in: "Moved here",
};

const mostSteps = 50;

/** What the ad tells of a job whose events the node no longer keeps. */
function eventsInAd(job: Ad): JobEvent[] {
  const at = (event: string, time: string): JobEvent => ({
    event,
    time: numberIn(job, time) ?? 0,
    seq: 0,
    job: "",
    owner: "",
  });
  const last = { done: "terminated", failed: "terminated", held: "held", removed: "removed", idle: "", running: "" };
  const { state, note } = standingOf(job);
  const latest = { ...at(last[state], "EnteredCurrentStatus"), reason: note, exit_code: numberIn(job, "ExitCode") };
  const started = { ...at("started", "JobCurrentStartDate"), reason: textIn(job, "LastRemoteHost") };
  return [at("submitted", "QDate"), started, latest].filter(({ event, time }) => event && time > 0);
}

/** One job's events. Each `update` asks only for those since the last. */
export class Timeline {
  private readonly events: JobEvent[] = [];
  private seq = 0;

  constructor(private readonly id: string) {}

  async update(job: Ad, signal: AbortSignal): Promise<HTMLElement> {
    for (let more = true; more && !signal.aborted; ) {
      const query = this.seq > 0 ? { after: this.seq } : { since: numberIn(job, "QDate") };
      const page: { events: JobEvent[]; seq: number; more: boolean } = await get(`/v1/jobs/${this.id}/timeline`, query);
      this.events.push(...page.events);
      this.seq = page.seq;
      more = page.more;
    }
    const firstKept = this.events[0]?.time ?? Number.POSITIVE_INFINITY;
    const isWhole = this.events[0]?.event === "submitted";
    const earlier = eventsInAd(job).filter(({ time }) => !isWhole && time < firstKept);
    const events = [...earlier, ...this.events].slice(-mostSteps);
    const steps = events.map((event, index) => {
      const standing = standingAfter(event, successCodeOf(job));
      const before = events[index - 1];
      return h(
        "li",
        standing?.state ?? "accent",
        h(
          "div",
          "spread",
          h("strong", "", titles[event.event] ?? event.event),
          before && h("span", "muted small", `+${duration(event.time - before.time)}`),
        ),
        h("div", "muted small", moment(event.time)),
        h("div", "small", abridged(event.reason || standing?.note || "", 200)),
      );
    });
    return h("ol", "timeline", steps);
  }
}
