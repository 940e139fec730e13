import { Activity, type Point, steps, type Totals } from "../activity";
import { get } from "../api";
import { batchList, listedBatches } from "../jobs/batches";
import { noJobsYet } from "../jobs/browser";
import { store } from "../jobs/store";
import { live } from "../live";
import { capacityMeters, capacityOf, type Machine, readMachines } from "../machines";
import type { Page } from "../page";
import { type Child, fill, h } from "../ui/dom";
import { counted, number, percent } from "../ui/format";
import { TimeChart } from "../ui/time_chart";
import { card, choice, emptyState, heading, legend, link, loading, type Tone } from "../ui/widgets";

const queueStates = ["running", "idle", "held"] as const;
/** By the seconds of one step. */
const spans: [number, string][] = [
  [5, "10 min"],
  [30, "1 hour"],
  [180, "6 hours"],
];

function figure(tone: Tone, name: string, value: number, remark: string): HTMLElement {
  return h(
    "a",
    { class: `card figure ${tone}`, href: tone === "done" ? "#/jobs" : `#/jobs?state=${tone}` },
    h("span", "label", name),
    h("span", "value", number(value)),
    h("span", "muted small", remark),
  );
}

function fullness(machines: Machine[]): Child {
  if (machines.length === 0) return emptyState("machines", "No machines", "Jobs wait until one joins the pool.");
  const capacity = capacityOf(machines.flatMap((machine) => machine.slots));
  const share = h("span", "value", percent(capacity.usedCpus, capacity.cpus));
  return [
    h("p", "figure", share, h("span", "muted", `of the CPUs on ${counted(machines.length, "machine")} are in use`)),
    capacityMeters(capacity),
  ];
}

/** Jobs a minute, over the last minute if a step is shorter, so that single jobs make no spikes. */
function rates(points: Point[], step: number): { x: number; y: number }[] {
  const width = Math.ceil(60 / step);
  return points.map(({ time }, index) => {
    const recent = points.slice(Math.max(index + 1 - width, 0), index + 1);
    return { x: time, y: (60 * recent.reduce((sum, point) => sum + point.finished, 0)) / (recent.length * step) };
  });
}

export function overviewPage(page: Page): void {
  let step = 5;
  const activity = new Activity(page.signal);
  const queueChart = new TimeChart("Running, idle and held jobs over time", page.signal);
  const paceChart = new TimeChart("Jobs finished per minute over time", page.signal);
  const [spanChoice, figures, batches] = [h("div"), h("div", "figures"), h("div")];
  const pool = h("div", "stack", loading());
  page.show(
    heading("Overview", live.node.personal ? "Your personal pool" : `The queue of ${live.node.name}`, spanChoice),
    figures,
    h(
      "div",
      "columns",
      card("Queue", legend(...queueStates.map((state): [Tone, string] => [state, state])), queueChart.element),
      card("Pool", link("#/machines", "Machines"), pool),
      card("Batches", link("#/jobs", "All jobs"), batches),
      card("Throughput", "jobs per minute", paceChart.element),
    ),
  );

  const refresh = page.keepFresh(async () => {
    const shownStep = step;
    const { all, mine } = await get<{ all: Totals; mine: Totals }>("/v1/totals");
    await activity.update(shownStep, all);
    if (page.signal.aborted) return;
    const { points } = activity;
    const finished = points.reduce((sum, point) => sum + point.finished, 0);
    fill(
      figures,
      queueStates.map((state) => figure(state, state, all[state], `${number(mine[state])} yours`)),
      figure("done", "finished", finished, `in ${spans.find(([seconds]) => seconds === shownStep)?.[1]}`),
    );
    const to = points[points.length - 1]?.time ?? 0;
    const from = to - (steps - 1) * shownStep;
    const lineOf = (state: keyof Totals) => points.map((point) => ({ x: point.time, y: point[state] }));
    queueChart.show(
      from,
      to,
      queueStates.map((state) => ({ label: state, tone: state, points: lineOf(state) })),
    );
    paceChart.show(from, to, [{ label: "jobs per minute", tone: "done", points: rates(points, shownStep) }]);
  });
  const chooseStep = (chosen: number) => {
    step = chosen;
    fill(spanChoice, choice("Span of time", spans, step, chooseStep));
    refresh();
  };
  chooseStep(step);

  page.keepFresh(async () => fill(pool, fullness(await readMachines())));
  const showBatches = () => {
    const newest = listedBatches(store.newestFirst()).slice(0, 4);
    fill(batches, newest.length > 0 ? batchList(newest) : noJobsYet());
  };
  store.changes.listen(showBatches, page.signal);
  showBatches();
}
