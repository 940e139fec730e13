import { actionButtons } from "../jobs/actions";
import { batchProgress } from "../jobs/batches";
import { JobBrowser } from "../jobs/browser";
import { resultsCard } from "../jobs/results";
import { store } from "../jobs/store";
import { usageCard } from "../jobs/usage";
import type { Page } from "../page";
import { fill, h } from "../ui/dom";
import { abridged, counted, moment } from "../ui/format";
import { card, emptyState, heading, link, loading } from "../ui/widgets";

export function batchPage(page: Page, id: string): void {
  const cluster = Number(id);
  const [top, progress, usage, results] = [h("div"), h("div"), h("div", "stack"), h("div", "stack")];
  let isRecalled = false;
  const showBatch = () => {
    const batch = store.batch(cluster);
    browser.toolbar.hidden = browser.element.hidden = !batch;
    if (!batch) {
      const missing = emptyState(
        "jobs",
        "No such batch",
        "It may have left the history. ",
        link("#/jobs", "See all jobs"),
      );
      fill(top, heading(`Batch ${id}`, ""));
      fill(progress, isRecalled ? h("div", "card", missing) : loading());
      return;
    }
    const about = `Batch ${id} · ${batch.owner} · ${moment(batch.submitted)}`;
    fill(top, heading(abridged(batch.name, 60) || `Batch ${id}`, about, actionButtons(id, batch.counts)));
    fill(progress, card("Progress", counted(Math.max(batch.size, batch.listed), "job"), batchProgress(batch)));
  };
  const only = () => [store.batch(cluster)].flatMap((batch) => batch ?? []);
  const browser: JobBrowser = new JobBrowser(page, only, showBatch);
  page.show(top, progress, usage, results, browser.toolbar, browser.element);
  browser.update();

  page.keepFresh(
    async () => {
      fill(results, await resultsCard(id));
      const batch = store.batch(cluster);
      if (isRecalled || store.progress === "loading") return;
      if (!batch || batch.listed < batch.size) await store.recall(cluster);
      isRecalled = true;
      browser.update();
    },
    (event) => event.job.startsWith(`${id}.`),
  );

  let doneWhenReviewed = 0;
  const reviewUsage = page.keepFresh(
    async () => {
      const done = store.batch(cluster)?.counts.done ?? 0;
      if (done !== doneWhenReviewed) fill(usage, await usageCard(id));
      doneWhenReviewed = done;
    },
    () => false,
  );
  store.changes.listen(reviewUsage, page.signal);
}
