import { causeOf } from "./api";
import { type JobEvent, live } from "./live";
import { fill, h } from "./ui/dom";
import { button, notice } from "./ui/widgets";

const longestGapMs = 10_000;

/**
 * Runs `task` when asked, but never twice at once, and no sooner than `gapMs` after the last run. A slow run
 * lengthens the gap, so that open pages leave a large or busy pool most of its time.
 */
export function paced(gapMs: number, task: () => void | Promise<void>): () => void {
  let isBusy = false;
  let isOwed = false;
  const rest = () => {
    isBusy = false;
    if (isOwed) void run();
  };
  const run = async () => {
    isOwed = isBusy;
    if (isBusy) return;
    isBusy = true;
    const start = performance.now();
    try {
      await task();
    } finally {
      setTimeout(rest, Math.max(gapMs, Math.min(2 * (performance.now() - start), longestGapMs)));
    }
  };
  return () => void run();
}

/** One visit to a page. `signal` aborts when the user leaves. */
export class Page {
  private readonly problems = h("div", { class: "stack", role: "alert" });
  private readonly failures = new Map<() => void, string>();

  constructor(
    private readonly main: HTMLElement,
    readonly query: URLSearchParams,
    readonly signal: AbortSignal,
  ) {}

  show(heading: HTMLElement, ...sections: HTMLElement[]): void {
    this.main.replaceChildren(heading, this.problems, ...sections);
  }

  /**
   * Runs `load` now, after each event that `matters`, and every few seconds for what raises no event. Its
   * failure shows above the page. Returns a function that asks for another run.
   */
  keepFresh(load: () => Promise<void>, matters: (event: JobEvent) => boolean = () => true): () => void {
    const refresh = paced(700, async () => {
      if (this.signal.aborted || document.hidden || live.status !== "live") return;
      try {
        await load();
        this.failures.delete(refresh);
      } catch (error) {
        live.noteFailure(error);
        this.failures.set(refresh, causeOf(error));
      }
      this.showFailures();
    });
    live.events.listen((event) => matters(event) && refresh(), this.signal);
    live.statuses.listen(refresh, this.signal);
    document.addEventListener("visibilitychange", refresh, { signal: this.signal });
    const timer = setInterval(refresh, 5000);
    this.signal.addEventListener("abort", () => clearInterval(timer));
    refresh();
    return refresh;
  }

  private showFailures(): void {
    const retry = () => {
      for (const refresh of this.failures.keys()) refresh();
    };
    fill(
      this.problems,
      [...new Set(this.failures.values())].map((cause) =>
        notice("failed", "This page could not be brought up to date", h("p", "", cause), button("Try again", retry)),
      ),
    );
  }
}
