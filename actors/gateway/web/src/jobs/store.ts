// The queue and the newest history, read once and then kept current by events.

import { type Ad, causeOf, get, numberIn, type Query, textIn } from "../api";
import { Channel, type JobEvent, live } from "../live";
import { paced } from "../page";
import {
  Batch,
  batchNameOf,
  commandOf,
  type Job,
  nodeCountAttributes,
  nodeCountsOf,
  standingAfter,
  standingOf,
  successCodeOf,
} from "./model";

const projection =
  "ClusterId,ProcId,Owner,JobStatus,EnteredCurrentStatus,QDate,TotalSubmitProcs,JobBatchName,Cmd,Args,Arguments," +
  "HoldReason,RemoveReason,ExitCode,ExitBySignal,ExitSignal,JobSuccessExitCode,IsWorkflow,DAGManJobId,DAGNodeName," +
  nodeCountAttributes.join();

/** Browsers cannot scroll through many more rows. */
export const mostJobs = 300_000;
const historyJobs = 2000;
const mostEndedBatches = historyJobs;

interface JobPage {
  jobs: Ad[];
  next: string | null;
}

class JobStore {
  /** Until it is "complete", a job that is not listed may still be in the queue. */
  progress: "loading" | "complete" | "too many" = "loading";
  trouble = "";
  readonly changes = new Channel<void>();
  private batches = new Map<number, Batch>();
  /** The ads that events have made stale, by cluster: the id of one job, or for several the cluster's own. */
  private readonly wanted = new Map<number, string>();
  /** Events have named jobs of these that no ad has shown. */
  private readonly unread = new Set<Batch>();
  private seq = 0;
  private isStale = true;
  private readonly announce = paced(250, () => this.changes.emit());
  private readonly catchUp = paced(500, () => this.readWhatIsOwed());

  follow(): void {
    live.events.listen((event) => this.apply(event));
    live.statuses.listen((status) => {
      if (status !== "live" || !live.hasQueue) return;
      this.isStale = true;
      this.catchUp();
    });
    // A workflow's counts change without an event.
    setInterval(() => {
      if (document.hidden || live.status !== "live") return;
      for (const batch of this.batches.values()) if (batch.nodes && batch.active > 0) this.want(batch.job(0));
    }, 3000);
  }

  batch(cluster: number): Batch | undefined {
    return this.batches.get(cluster);
  }

  newestFirst(): Batch[] {
    return [...this.batches.values()].sort((a, b) => b.submitted - a.submitted || b.cluster - a.cluster);
  }

  /** Adds the jobs of one cluster that ended too long ago to be listed. */
  async recall(cluster: number): Promise<void> {
    await this.read("/v1/history", { ids: cluster }, mostJobs);
  }

  private batchFor(cluster: number, owner: string): Batch {
    const batch = this.batches.get(cluster) ?? new Batch(cluster, owner);
    this.batches.set(cluster, batch);
    return batch;
  }

  private apply(event: JobEvent): void {
    const [cluster = 0, proc = 0] = event.job.split(".").map(Number);
    const batch = this.batchFor(cluster, event.owner);
    const job = batch.job(proc);
    this.seq = event.seq;
    batch.submitted ||= event.time;
    job.since ||= event.time;
    // A job is listed as idle at first, and any ad is newer than its submission, which may have been on hold.
    const standing = event.event !== "submitted" && standingAfter(event, batch.successCode);
    if (standing) {
      batch.move(job, standing, event.time);
      job.seq = event.seq;
    }
    if (!job.command) {
      this.unread.add(batch);
      this.catchUp();
    } else if (event.event === "edited" || event.event === "moved_in" || batch.nodes) {
      this.want(job);
    }
    this.announce();
  }

  private want({ id, batch: { cluster } }: Job): void {
    this.wanted.set(cluster, (this.wanted.get(cluster) ?? id) === id ? id : String(cluster));
    this.catchUp();
  }

  /** `seq` is of the last event before the ad was asked for. A later event knows the state better. */
  private absorb(ad: Ad, seq: number): void {
    const batch = this.batchFor(numberIn(ad, "ClusterId") ?? 0, textIn(ad, "Owner"));
    batch.name = batchNameOf(ad);
    batch.submitted = numberIn(ad, "QDate") ?? 0;
    batch.size = numberIn(ad, "TotalSubmitProcs") ?? 0;
    batch.successCode = successCodeOf(ad);
    batch.nodes = nodeCountsOf(ad);
    batch.isNode = ad.DAGManJobId !== undefined;
    const job = batch.job(numberIn(ad, "ProcId") ?? 0);
    job.command = commandOf(ad);
    if (job.seq <= seq) batch.move(job, standingOf(ad), numberIn(ad, "EnteredCurrentStatus") ?? 0);
  }

  /** Returns whether it read all that there is. The first page is small, to show something at once. */
  private async read(path: string, query: Query, most: number): Promise<boolean> {
    let after: string | undefined;
    for (let count = 0; count < most; ) {
      const seq = this.seq;
      const limit = Math.min(after ? 10_000 : 500, most - count);
      const page: JobPage = await get(path, { ...query, projection, limit, after });
      for (const ad of page.jobs) this.absorb(ad, seq);
      count += page.jobs.length;
      this.announce();
      if (page.next === null) return true;
      after = page.next;
    }
    return false;
  }

  private async readEverything(): Promise<void> {
    this.isStale = false;
    this.progress = "loading";
    this.batches = new Map();
    this.wanted.clear();
    this.unread.clear();
    const isWhole = await this.read("/v1/jobs", {}, mostJobs);
    await this.read("/v1/history", {}, historyJobs);
    this.progress = isWhole ? "complete" : "too many";
  }

  private async readWanted(): Promise<void> {
    // The read before has often brought them: the events of a large submission outlast its ads.
    for (const batch of this.unread) if (batch.lacksAds) this.wanted.set(batch.cluster, String(batch.cluster));
    this.unread.clear();
    if (this.wanted.size === 0) return;
    const clusters = [...this.wanted.keys()].slice(0, 500);
    const ids = clusters.map((cluster) => this.wanted.get(cluster)).join();
    for (const cluster of clusters) this.wanted.delete(cluster);
    await this.read("/v1/jobs", { ids }, mostJobs);
    // Short jobs have left the queue before their ads are asked for, and so has a workflow with its last counts.
    const missed = clusters.filter((cluster) => {
      const batch = this.batch(cluster);
      return batch?.nodes ? batch.active === 0 : batch?.lacksAds;
    });
    if (missed.length > 0) await this.read("/v1/history", { ids: missed.join() }, historyJobs);
    const ended = this.newestFirst().filter((batch) => batch.active === 0);
    // Counted apart, so that a workflow's many nodes do not push out everything else.
    for (const isNode of [true, false]) {
      const surplus = ended.filter((batch) => batch.isNode === isNode).slice(mostEndedBatches);
      for (const batch of surplus) this.batches.delete(batch.cluster);
    }
  }

  private async readWhatIsOwed(): Promise<void> {
    try {
      if (this.isStale) await this.readEverything();
      else await this.readWanted();
      this.trouble = "";
      if (this.wanted.size > 0) this.catchUp();
    } catch (error) {
      this.trouble = causeOf(error);
      this.isStale = true;
      setTimeout(() => live.status === "live" && this.catchUp(), 5000);
    }
    this.announce();
  }
}

export const store = new JobStore();
