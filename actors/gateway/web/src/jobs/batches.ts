import { h } from "../ui/dom";
import { elapsed, number } from "../ui/format";
import { bar, legend, link, type Tone } from "../ui/widgets";
import { type Batch, type NodeCounts, states } from "./model";
import { store } from "./store";

type Part = [tone: Tone, count: number, name: string];

function partsOf(batch: Batch): Part[] {
  const parts = states.map((state): Part => [state, batch.counts[state], state]);
  // Those that left the queue before the newest history may have succeeded or not.
  const tone = store.progress === "complete" ? "accent" : "idle";
  return [[tone, batch.size - batch.listed, tone === "accent" ? "ended earlier" : "not listed yet"], ...parts];
}

function partsOfWorkflow({ all, done, failed, futile, underWay }: NodeCounts): Part[] {
  return [
    ["done", done, "done"],
    ["failed", failed, "failed"],
    ["removed", futile, "cannot run"],
    ["running", underWay, "under way"],
    ["idle", all - done - failed - futile - underWay, "not started"],
  ];
}

/** A bar, and the counts behind it. */
export function batchProgress(batch: Batch): HTMLElement {
  const size = batch.nodes?.all || Math.max(batch.size, batch.listed);
  const parts = batch.nodes?.all ? partsOfWorkflow(batch.nodes) : partsOf(batch);
  const labels = parts
    .filter(([, count]) => count > 0)
    .map(([tone, count, name]): [Tone, string] => [tone, `${number(count)} ${name}`]);
  const filled = parts.filter(([tone]) => tone !== "idle").map(([tone, count]): [Tone, number] => [tone, count]);
  return h("div", "progress", bar(labels.map(([, label]) => label).join(", "), size, ...filled), legend(...labels));
}

export function batchList(batches: Batch[]): HTMLElement {
  const rows = batches.map((batch) =>
    h(
      "li",
      "batch",
      h(
        "div",
        "clipped",
        link(`#/jobs/${batch.cluster}${batch.nodes ? ".0" : ""}`, batch.name),
        h("div", "muted small clipped", `${batch.cluster} · ${batch.owner} · ${elapsed(batch.submitted)} ago`),
      ),
      batchProgress(batch),
    ),
  );
  return h("ul", "rows", rows);
}

/** Those worth a row, the active ones first. One whose name is not known yet may be a workflow's node. */
export function listedBatches(batches: Batch[]): Batch[] {
  const own = batches.filter((batch) => batch.name && !batch.isNode);
  return [...own.filter((batch) => batch.active > 0), ...own.filter((batch) => batch.active === 0)];
}
