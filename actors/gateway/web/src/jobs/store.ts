// The queue and the newest history, read once and then kept current by events.

import { type Ad, causeOf, get, numberIn, type Query, textIn } from "../api";
import { Channel, type JobEvent, live } from "../live";
import { paced } from "../page";
import { Batch, batchNameOf, commandOf, standingAfter, standingOf, successCodeOf } from "./model";

const projection =
  "ClusterId,ProcId,Owner,JobStatus,EnteredCurrentStatus,QDate,TotalSubmitProcs,JobBatchName,Cmd,Args,Arguments," +
  "HoldReason,RemoveReason,ExitCode,ExitBySignal,ExitSignal,JobSuccessExitCode";

/** Browsers cannot scroll through many more rows. */
export const mostJobs = 300_000;
const historyJobs = 2000;
const mostEndedBatches = 200;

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
  /** Clusters that events have named, and whose ads are wanted. */
  private readonly wanted = new Set<number>();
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
    const standing = standingAfter(event, batch.successCode);
    if (standing) batch.move(job, standing, event.time);
    batch.submitted ||= event.time;
    job.seq = this.seq = event.seq;
    if (["submitted", "edited", "moved_in"].includes(event.event) || !batch.name) {
      this.wanted.add(cluster);
      this.catchUp();
    }
    this.announce();
  }

  /** `seq` is of the last event before the ad was asked for. A later event knows the state better. */
  private absorb(ad: Ad, seq: number): void {
    const batch = this.batchFor(numberIn(ad, "ClusterId") ?? 0, textIn(ad, "Owner"));
    batch.name = batchNameOf(ad);
    batch.submitted = numberIn(ad, "QDate") ?? 0;
    batch.size = numberIn(ad, "TotalSubmitProcs") ?? 0;
    batch.successCode = successCodeOf(ad);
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
    const isWhole = await this.read("/v1/jobs", {}, mostJobs);
    await this.read("/v1/history", {}, historyJobs);
    this.progress = isWhole ? "complete" : "too many";
  }

  private async readWanted(): Promise<void> {
    const clusters = [...this.wanted].slice(0, 500);
    for (const cluster of clusters) this.wanted.delete(cluster);
    await this.read("/v1/jobs", { ids: clusters.join() }, mostJobs);
    // Short jobs have left the queue before their ads are asked for.
    const missed = clusters.filter((cluster) => this.batch(cluster)?.jobs.some((job) => job && !job.command));
    if (missed.length > 0) await this.read("/v1/history", { ids: missed.join() }, historyJobs);
    const ended = this.newestFirst().filter((batch) => batch.active === 0);
    for (const batch of ended.slice(mostEndedBatches)) this.batches.delete(batch.cluster);
  }

  private async readWhatIsOwed(): Promise<void> {
    try {
      if (this.isStale) await this.readEverything();
      else if (this.wanted.size > 0) await this.readWanted();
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
