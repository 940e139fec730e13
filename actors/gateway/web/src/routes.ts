import { live } from "./live";
import { Page } from "./page";
import { batchPage } from "./pages/batch";
import { jobPage } from "./pages/job";
import { jobsPage } from "./pages/jobs";
import { machinesPage } from "./pages/machines";
import { networkPage } from "./pages/network";
import { overviewPage } from "./pages/overview";
import { sharesPage } from "./pages/shares";
import { submitPage } from "./pages/submit";
import { h } from "./ui/dom";
import type { IconName } from "./ui/icons";
import { emptyState, heading, link } from "./ui/widgets";

export interface Section {
  /** Also the first part of its address. */
  name: IconName;
  title: string;
  needsQueue: boolean;
  open: (page: Page) => void;
}

export const sections: Section[] = [
  { name: "overview", title: "Overview", needsQueue: true, open: overviewPage },
  { name: "jobs", title: "Jobs", needsQueue: true, open: jobsPage },
  { name: "submit", title: "Submit", needsQueue: true, open: submitPage },
  { name: "shares", title: "Shares", needsQueue: false, open: sharesPage },
  { name: "machines", title: "Machines", needsQueue: false, open: machinesPage },
  { name: "network", title: "Network", needsQueue: false, open: networkPage },
];

/** Shows the page that the address names, and returns its section. */
export function openPage(main: HTMLElement, signal: AbortSignal): Section | undefined {
  const [, name, id = "", query] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  const page = new Page(main, new URLSearchParams(query), signal);
  const section = sections.find((each) => each.name === (name || (live.hasQueue ? "overview" : "machines")));
  document.title = `${id || section?.title || "Not found"} · Troupe`;
  if (section?.needsQueue && !live.hasQueue) {
    const advice = ["Run ", h("code", "", "troupe web"), " on a submit node to see its jobs."];
    page.show(heading(section.title, ""), h("div", "card", emptyState("jobs", "This node has no queue", advice)));
  } else if (section && !id) {
    section.open(page);
  } else if (name === "jobs" && /^\d+(\.\d+)?$/.test(id)) {
    (id.includes(".") ? jobPage : batchPage)(page, id);
  } else {
    page.show(
      heading("Not found", ""),
      h("div", "card", emptyState("warning", "There is no such page", link("#/", "Go to the start"))),
    );
  }
  return section;
}
