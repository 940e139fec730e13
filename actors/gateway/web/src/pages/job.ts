import { type Ad, ApiError, get, numberIn, textIn } from "../api";
import { actionButtons } from "../jobs/actions";
import { batchNameOf, commandOf, standingOf } from "../jobs/model";
import { OutputPane } from "../jobs/output";
import { resultsCard } from "../jobs/results";
import { Timeline } from "../jobs/timeline";
import type { Page } from "../page";
import { type Child, fill, h } from "../ui/dom";
import { abridged, bytes, duration, kib, mib, number } from "../ui/format";
import { badge, card, emptyState, facts, heading, link, loading, meter, notice } from "../ui/widgets";
import { WorkflowGraph } from "../workflow/graph";

interface Explanation {
  summary: string;
  evidence: string[];
  remedy: string;
  stuck: boolean;
}

const resources = [
  { name: "CPUs", kind: "Cpus", usage: "CpusUsage", show: number },
  { name: "Memory", kind: "Memory", usage: "MemoryUsage", show: (size: number) => bytes(size * mib) },
  { name: "Disk", kind: "Disk", usage: "DiskUsage", show: (size: number) => bytes(size * kib) },
];

function useAgainstRequest(job: Ad): Child {
  const hasRun = job.JobStartDate !== undefined;
  return resources.map(({ name, kind, usage, show }) => {
    // A request that is an expression gets its value from the slot.
    const asked = numberIn(job, `Request${kind}`) ?? numberIn(job, `${kind}Provisioned`);
    const used = hasRun ? numberIn(job, usage) : undefined;
    if (asked === undefined) return meter(name, "decided when it starts", 0, 1);
    if (used === undefined) return meter(name, `${show(asked)} requested`, 0, 1);
    return meter(name, `${show(used)} of ${show(asked)}`, used, asked, used > 1.05 * asked ? "failed" : "running");
  });
}

async function explanation(id: string, job: Ad): Promise<Child> {
  const { state, note } = standingOf(job);
  if (state !== "idle" && state !== "held") return note && notice(state, abridged(note, 600));
  const why = await get<Explanation>(`/v1/jobs/${id}/why`);
  return notice(
    state === "held" || why.stuck ? "held" : "idle",
    abridged(why.summary, 600),
    why.evidence.length > 0 && h("pre", "", why.evidence.join("\n")),
    why.remedy && h("p", "", why.remedy),
  );
}

function details(job: Ad): Child {
  const isRunning = standingOf(job).state === "running";
  const current = isRunning ? Date.now() / 1000 - (numberIn(job, "JobCurrentStartDate") ?? Date.now() / 1000) : 0;
  const seconds = (numberIn(job, "RemoteWallClockTime") ?? 0) + current;
  return facts([
    ["Command", h("code", "", abridged(commandOf(job), 600))],
    ["Owner", textIn(job, "Owner")],
    ["Group", textIn(job, "AcctGroup")],
    ["Machine", textIn(job, "RemoteHost") || textIn(job, "LastRemoteHost")],
    ["Run time", seconds > 0 && duration(seconds)],
    ["Starts", number(numberIn(job, "NumJobStarts") ?? 0)],
    ["Folder", h("code", "", textIn(job, "Iwd"))],
  ]);
}

function attributes(job: Ad): Child {
  const shown = (value: unknown) =>
    (typeof value === "string" && /^\/Expr\((.*)\)\/$/s.exec(value)?.[1]) || JSON.stringify(value);
  return Object.entries(job).map(([name, value]) => `${name} = ${shown(value)}\n`);
}

function belonging(id: string, job: Ad): Child {
  const workflow = numberIn(job, "DAGManJobId");
  if (workflow !== undefined) {
    return [
      `The node ${abridged(textIn(job, "DAGNodeName"), 60)} of `,
      link(`#/jobs/${workflow}.0`, `workflow ${workflow}`),
    ];
  }
  const name = abridged(batchNameOf(job), 60);
  return job.IsWorkflow === true ? name : ["In the batch ", link(`#/jobs/${id.split(".")[0]}`, name)];
}

async function readJob(id: string): Promise<Ad | undefined> {
  try {
    return await get<Ad>(`/v1/jobs/${id}`);
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return undefined;
    throw error;
  }
}

export function jobPage(page: Page, id: string): void {
  const top = h("div", "", heading(`Job ${id}`, ""));
  const why = h("div", "stack", loading());
  const [graph, output, results, usage] = [h("div", "stack"), h("div", "stack"), h("div", "stack"), h("div", "stack")];
  const [about, steps, ad] = [h("div"), h("div", "", loading()), h("pre", "attributes")];
  const body = h(
    "div",
    { class: "columns", hidden: true },
    h(
      "div",
      "stack",
      output,
      results,
      card("Details", "", about, h("details", "", h("summary", "", "All attributes"), ad)),
    ),
    h("div", "stack", usage, card("Timeline", "", steps)),
  );
  page.show(top, why, graph, body);

  const timeline = new Timeline(id);
  const load = async () => {
    const job = await readJob(id);
    if (page.signal.aborted) return;
    body.hidden = !job;
    if (!job) {
      const advice = ["It may have left the history. ", link("#/jobs", "See all jobs")];
      fill(why, h("div", "card", emptyState("jobs", "No such job", advice)));
      return;
    }
    const { state } = standingOf(job);
    const isWorkflow = job.IsWorkflow === true;
    const title = [`${isWorkflow ? "Workflow" : "Job"} ${id}`, badge(state)];
    fill(top, heading(title, belonging(id, job), actionButtons(id, { [state]: 1 })));
    fill(usage, !isWorkflow && card("Use against request", "", useAgainstRequest(job)));
    fill(about, details(job));
    fill(ad, attributes(job));
    if (isWorkflow && !graph.firstChild) {
      const nodes = new WorkflowGraph(Number.parseInt(id, 10));
      graph.append(nodes.element);
      page.keepFresh(() => nodes.update());
    } else if (!isWorkflow && !output.firstChild) {
      output.append(new OutputPane(id, { output: textIn(job, "Out"), error: textIn(job, "Err") }, page.signal).element);
    }
    await Promise.all([
      explanation(id, job).then((shown) => fill(why, shown)),
      timeline.update(job, page.signal).then((shown) => fill(steps, shown)),
      job.SpoolName && resultsCard(id).then((shown) => fill(results, shown)),
    ]);
  };
  page.keepFresh(load, (event) => event.job === id);
}
