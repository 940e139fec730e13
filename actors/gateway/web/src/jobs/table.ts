import { type Child, fill, h } from "../ui/dom";
import { elapsed } from "../ui/format";
import { badge } from "../ui/widgets";
import type { Job } from "./model";

const rowPixels = 40;
const mostRowsInView = 18;
const spareRows = 6;
const columns = ["Job", "State", "Command", "Batch", "Owner", "In state"];

/** A table of any length, of which only the rows in view exist. Arrow keys move through it. */
export class JobTable {
  private readonly rows = h("div", { class: "job-rows", role: "rowgroup" });
  private readonly extent = h("div", "", this.rows);
  private readonly vacancy = h("div");
  private readonly grid = h(
    "div",
    { class: "job-table", role: "grid", tabindex: 0, "aria-label": "Jobs" },
    h(
      "div",
      { class: "job-row head", role: "row" },
      columns.map((name) => h("span", { role: "columnheader" }, name)),
    ),
    this.extent,
  );
  readonly element = h("div", "", this.grid, this.vacancy);
  private jobs: Job[] = [];
  private cursor = 0;

  constructor() {
    this.grid.style.setProperty("--row", `${rowPixels}px`);
    this.grid.style.setProperty("--rows", String(mostRowsInView));
    this.grid.addEventListener("scroll", () => this.draw());
    this.grid.addEventListener("keydown", (event) => this.onKey(event));
  }

  /** `otherwise` shows if there are no jobs. */
  show(jobs: Job[], otherwise: Child): void {
    this.jobs = jobs;
    this.cursor = Math.max(Math.min(this.cursor, jobs.length - 1), 0);
    this.grid.hidden = jobs.length === 0;
    this.grid.setAttribute("aria-rowcount", String(jobs.length + 1));
    this.extent.style.height = `${jobs.length * rowPixels}px`;
    fill(this.vacancy, jobs.length === 0 && otherwise);
    this.draw();
  }

  rewind(): void {
    this.cursor = 0;
    this.grid.scrollTop = 0;
  }

  focus(): void {
    this.grid.focus();
  }

  private draw(): void {
    const first = Math.max(Math.floor(this.grid.scrollTop / rowPixels) - spareRows, 0);
    const shown = this.jobs.slice(first, first + mostRowsInView + 2 * spareRows);
    this.rows.style.top = `${first * rowPixels}px`;
    fill(
      this.rows,
      shown.map((job, offset) => this.row(job, first + offset)),
    );
    this.grid.setAttribute("aria-activedescendant", `row-${this.cursor}`);
  }

  private row(job: Job, index: number): HTMLElement {
    const cell = (kind: string, ...content: Child[]) => h("span", { role: "gridcell", class: kind }, content);
    return h(
      "a",
      {
        id: `row-${index}`,
        href: `#/jobs/${job.id}`,
        class: index === this.cursor ? "job-row current" : "job-row",
        role: "row",
        tabindex: -1,
        "aria-rowindex": index + 2,
      },
      cell("job-id", job.id),
      cell("", badge(job.state)),
      cell("", h("code", "", job.command), job.note && h("span", "note", job.note)),
      cell("", job.batch.name),
      cell("muted", job.batch.owner),
      cell("muted", elapsed(job.since)),
    );
  }

  private onKey(event: KeyboardEvent): void {
    const inView = Math.max(Math.floor(this.grid.clientHeight / rowPixels) - 1, 1);
    const all = this.jobs.length;
    const moves: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: inView,
      PageUp: -inView,
      End: all,
      Home: -all,
    };
    const move = moves[event.key];
    if (event.key === "Enter") location.hash = `#/jobs/${this.jobs[this.cursor]?.id}`;
    if (move === undefined) return;
    event.preventDefault();
    this.cursor = Math.max(Math.min(this.cursor + move, all - 1), 0);
    const top = this.cursor * rowPixels;
    this.grid.scrollTop = Math.min(Math.max(this.grid.scrollTop, top - (inView - 1) * rowPixels), top);
    this.draw();
  }
}
