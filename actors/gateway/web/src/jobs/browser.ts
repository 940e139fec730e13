import type { Page } from "../page";
import { type Child, fill, h } from "../ui/dom";
import { counted, number } from "../ui/format";
import { button, card, choice, emptyState, loading, notice } from "../ui/widgets";
import { matching } from "./filter";
import { type Batch, type Job, noCounts, type State } from "./model";
import { mostJobs, store } from "./store";
import { JobTable } from "./table";

const filterStates: State[] = ["running", "idle", "held", "done", "failed", "removed"];

export function noJobsYet(): Child {
  if (store.trouble) return emptyState("warning", "The jobs could not be read", store.trouble);
  if (store.progress === "loading") return loading();
  const submit = h("a", { href: "#/submit" }, "Submit some here");
  return emptyState("jobs", "No jobs yet", submit, ", or run ", h("code", "", "troupe submit FILE"), ".");
}

/** A filter and the table of the jobs that pass it. The filter is kept in the page's address. */
export class JobBrowser {
  private readonly input = h("input", {
    type: "search",
    placeholder: "Filter by id, name, owner, command or reason",
    "aria-label": "Filter jobs",
  });
  private readonly stateChoice = h("div", "scroller");
  private readonly tally = h("span", { role: "status" });
  private readonly warning = h("div", "stack");
  private readonly table = new JobTable();
  readonly toolbar = h("div", "toolbar", this.input, this.stateChoice);
  readonly element = card("Jobs", this.tally, this.warning, this.table.element);
  private state: State | undefined;

  /** `showBatches` gets those that have a job that passes, after every change. */
  constructor(
    page: Page,
    private readonly batches: () => Batch[],
    private readonly showBatches: (passing: Batch[]) => void,
  ) {
    this.input.value = page.query.get("q") ?? "";
    this.state = filterStates.find((state) => state === page.query.get("state"));
    this.input.addEventListener("input", () => this.setFilter(this.input.value, this.state));
    this.input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" && event.key !== "ArrowDown") return;
      event.preventDefault();
      this.table.focus();
    });
    store.changes.listen(() => this.update(), page.signal);
    // The times in the table grow without any event.
    const timer = setInterval(() => this.update(), 5000);
    page.signal.addEventListener("abort", () => clearInterval(timer));
  }

  update(): void {
    const counts = noCounts();
    const jobs: Job[] = [];
    let matched = 0;
    const all = this.batches();
    const passing = all.filter((batch) => {
      const before = jobs.length;
      for (const job of matching(batch, this.input.value)) {
        counts[job.state]++;
        matched++;
        if (!this.state || job.state === this.state) jobs.push(job);
      }
      return jobs.length > before;
    });
    const option = (state: State | undefined, count: number): [State | undefined, Child] => [
      state,
      [state ?? "all", h("span", "count", number(count))],
    ];
    const options = [option(undefined, matched), ...filterStates.map((state) => option(state, counts[state]))];
    fill(
      this.stateChoice,
      choice("State", options, this.state, (state) => this.setFilter(this.input.value, state)),
    );
    fill(this.tally, counted(jobs.length, "job"), store.progress === "loading" && " so far");
    fill(this.warning, all.length > 0 && this.shortfall());
    this.table.show(jobs, all.length > 0 ? this.nothingMatches() : noJobsYet());
    this.showBatches(passing);
  }

  private shortfall(): Child {
    if (store.trouble) return notice("failed", "Some jobs could not be read", store.trouble);
    return (
      store.progress === "too many" &&
      notice(
        "held",
        `Only the first ${number(mostJobs)} jobs are listed`,
        h("p", "", h("code", "", "troupe q"), " has them all."),
      )
    );
  }

  private nothingMatches(): Child {
    return emptyState(
      "jobs",
      "No job matches",
      button("Clear the filter", () => this.setFilter("", undefined)),
    );
  }

  private setFilter(text: string, state: State | undefined): void {
    if (this.input.value !== text) this.input.value = text;
    this.state = state;
    const query = String(new URLSearchParams({ ...(text ? { q: text } : {}), ...(state ? { state } : {}) }));
    history.replaceState(null, "", `${location.hash.split("?")[0]}${query && `?${query}`}`);
    this.table.rewind();
    this.update();
  }
}
