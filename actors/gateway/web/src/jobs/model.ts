import { type Ad, numberIn, textIn } from "../api";
import type { JobEvent } from "../live";

export const states = ["done", "failed", "removed", "running", "held", "idle"] as const;
export type State = (typeof states)[number];
export type Counts = Record<State, number>;

export function noCounts(): Counts {
  return { done: 0, failed: 0, removed: 0, running: 0, held: 0, idle: 0 };
}

export interface Standing {
  state: State;
  /** Why it is held, or how it ended. */
  note: string;
}

function ending(code: number | undefined, signal: number | undefined, success: number): Standing {
  if (signal !== undefined) return { state: "failed", note: `Killed by signal ${signal}` };
  return (code ?? success) === success ? { state: "done", note: "" } : { state: "failed", note: `Exit code ${code}` };
}

export function successCodeOf(ad: Ad): number {
  return numberIn(ad, "JobSuccessExitCode") ?? 0;
}

export function standingOf(ad: Ad): Standing {
  switch (ad.JobStatus) {
    case 1:
      return { state: "idle", note: "" };
    case 3:
      return { state: "removed", note: textIn(ad, "RemoveReason") };
    case 4:
      return ending(
        numberIn(ad, "ExitCode"),
        ad.ExitBySignal ? numberIn(ad, "ExitSignal") : undefined,
        successCodeOf(ad),
      );
    case 5:
      return { state: "held", note: textIn(ad, "HoldReason") };
    default:
      return { state: "running", note: "" };
  }
}

/** Undefined for an event that leaves the state as it is. */
export function standingAfter(event: JobEvent, successCode: number): Standing | undefined {
  switch (event.event) {
    case "started":
      return { state: "running", note: "" };
    case "terminated":
      return ending(event.exit_code, event.signal, successCode);
    case "held":
    case "removed":
      return { state: event.event, note: event.reason ?? "" };
    case "moved_out":
      return { state: "removed", note: `Moved to ${event.reason}` };
    case "edited":
      return undefined;
    default:
      return { state: "idle", note: "" };
  }
}

export function programOf(ad: Ad): string {
  const path = textIn(ad, "Cmd");
  return path.slice(path.lastIndexOf("/") + 1);
}

export function commandOf(ad: Ad): string {
  return `${programOf(ad)} ${textIn(ad, "Arguments") || textIn(ad, "Args")}`.trim();
}

export function batchNameOf(ad: Ad): string {
  return [textIn(ad, "JobBatchName") || programOf(ad), textIn(ad, "DAGNodeName")].filter(Boolean).join(" · ");
}

/** Of a workflow's nodes. */
export interface NodeCounts {
  all: number;
  done: number;
  failed: number;
  futile: number;
  underWay: number;
}

export const nodeCountAttributes = ["Total", "Done", "Failed", "Futile", "Queued", "Prerun", "Postrun"].map(
  (name) => `DAG_Nodes${name}`,
);

/** Undefined unless the job is a workflow. */
export function nodeCountsOf(ad: Ad): NodeCounts | undefined {
  if (ad.IsWorkflow !== true) return undefined;
  const [all = 0, done = 0, failed = 0, futile = 0, ...busy] = nodeCountAttributes.map(
    (name) => numberIn(ad, name) ?? 0,
  );
  return { all, done, failed, futile, underWay: busy.reduce((sum, count) => sum + count, 0) };
}

export interface Job extends Standing {
  id: string;
  batch: Batch;
  command: string;
  since: number;
  /** The `seq` of the last event that changed its state. */
  seq: number;
}

/** The jobs of one cluster. */
export class Batch {
  name = "";
  submitted = 0;
  size = 0;
  successCode = 0;
  /** Set if its one job is a workflow. */
  nodes: NodeCounts | undefined;
  /** A workflow has submitted it, and stands for it in lists of batches. */
  isNode = false;
  /** By ProcId, with gaps for those that are not loaded. */
  readonly jobs: (Job | undefined)[] = [];
  readonly counts = noCounts();

  constructor(
    readonly cluster: number,
    public owner: string,
  ) {}

  get active(): number {
    return this.counts.idle + this.counts.running + this.counts.held;
  }

  get listed(): number {
    return states.reduce((sum, state) => sum + this.counts[state], 0);
  }

  get lacksAds(): boolean {
    return this.jobs.some((job) => job && !job.command);
  }

  job(proc: number): Job {
    const known = this.jobs[proc];
    if (known) return known;
    const job: Job = {
      id: `${this.cluster}.${proc}`,
      batch: this,
      command: "",
      state: "idle",
      note: "",
      since: 0,
      seq: 0,
    };
    this.jobs[proc] = job;
    this.counts.idle++;
    return job;
  }

  move(job: Job, { state, note }: Standing, since: number): void {
    this.counts[job.state]--;
    this.counts[state]++;
    job.state = state;
    job.note = note;
    job.since = since;
  }
}
