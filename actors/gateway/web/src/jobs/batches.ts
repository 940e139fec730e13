import { h } from "../ui/dom";
import { elapsed, number } from "../ui/format";
import { bar, legend, link, type Tone } from "../ui/widgets";
import { type Batch, states } from "./model";
import { store } from "./store";

/** A bar, and the counts behind it. */
export function batchProgress(batch: Batch): HTMLElement {
  const size = Math.max(batch.size, batch.listed);
  const parts: [Tone, number, string][] = states.map((state) => [state, batch.counts[state], state]);
  // Those that left the queue before the newest history may have succeeded or not.
  if (store.progress === "complete") parts.unshift(["accent", size - batch.listed, "ended earlier"]);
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
        link(`#/jobs/${batch.cluster}`, batch.name || `Batch ${batch.cluster}`),
        h("div", "muted small clipped", `${batch.cluster} · ${batch.owner} · ${elapsed(batch.submitted)} ago`),
      ),
      batchProgress(batch),
    ),
  );
  return h("ul", "rows", rows);
}

/** Keeps the order within each kind. */
export function activeFirst(batches: Batch[]): Batch[] {
  return [...batches.filter((batch) => batch.active > 0), ...batches.filter((batch) => batch.active === 0)];
}
