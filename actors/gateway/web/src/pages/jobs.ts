import { batchList, listedBatches } from "../jobs/batches";
import { JobBrowser } from "../jobs/browser";
import type { Batch } from "../jobs/model";
import { store } from "../jobs/store";
import type { Page } from "../page";
import { fill, h } from "../ui/dom";
import { counted } from "../ui/format";
import { button, card, heading } from "../ui/widgets";

export function jobsPage(page: Page): void {
  const batches = h("div", "stack");
  let shown = 4;
  const showMore = () => {
    shown += 20;
    browser.update();
  };
  const showBatches = (withMatches: Batch[]) => {
    const passing = listedBatches(withMatches);
    const more = passing.length > shown && button("Show more", showMore);
    const list = batchList(passing.slice(0, shown));
    fill(batches, passing.length > 0 && card("Batches", counted(passing.length, "batch", "batches"), list, more));
  };
  const browser: JobBrowser = new JobBrowser(page, () => store.newestFirst(), showBatches);
  const submit = h("a", { class: "button primary", href: "#/submit" }, "Submit jobs");
  // The filter comes first, so that it stays put while the batches that pass it come and go.
  page.show(
    heading("Jobs", "The queue, and the jobs that ended last", submit),
    browser.toolbar,
    batches,
    browser.element,
  );
  browser.update();
}
