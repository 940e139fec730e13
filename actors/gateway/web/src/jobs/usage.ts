// What a batch's jobs used against what they asked for, by the rules of cli/progress/usage.cpp.

import { type Ad, get, numberIn } from "../api";
import { type Child, h } from "../ui/dom";
import { bytes, counted, mib, number } from "../ui/format";
import { card, meter, notice } from "../ui/widgets";
import { standingOf } from "./model";

const mostJobsRead = 2000;
const headroom = 1.25;
/** Run times are whole seconds, so a shorter job's share of a CPU means little. */
const leastSecondsForCpus = 10;

/** In CPUs or MiB, the highest of any job. */
interface Figures {
  used: number;
  asked: number;
  requestsDiffer: boolean;
}

interface Resource {
  name: string;
  /** As in RequestKind, KindUsage and KindProvisioned. */
  kind: string;
  unit: number;
  show: (amount: number) => string;
  /** As a submit file has it. */
  write: (amount: number) => string;
  better: (seen: Figures) => number | undefined;
}

function betterCpus({ used, asked }: Figures): number | undefined {
  if (used > 1.5 * asked) return Math.round(used);
  const enough = Math.max(Math.ceil(used), 1);
  return enough <= asked / 2 ? enough : undefined;
}

/** `least` is the default, below which a smaller request gains nothing. */
function sized(kind: string, unit: number, least: number): Resource {
  const better = ({ used, asked }: Figures) => {
    const needed = Math.max(used * headroom, least);
    const step = Math.max(2 ** Math.floor(Math.log2(needed)) / 4, least);
    const enough = Math.ceil(needed / step) * step;
    const isWasteful = enough <= asked / 2 && asked - enough >= 2 * least;
    return used > 0.9 * asked || isWasteful ? enough : undefined;
  };
  const write = (size: number) => (size % 1024 === 0 ? `${size / 1024}GB` : `${size}MB`);
  return { name: kind, kind, unit, show: (size) => bytes(size * mib), write, better };
}

const resources: Resource[] = [
  { name: "CPUs", kind: "Cpus", unit: 1, show: number, write: String, better: betterCpus },
  sized("Memory", 1, 128),
  sized("Disk", 1 / 1024, 1024),
];

const projection = [
  "JobStatus,ExitCode,ExitBySignal,ExitSignal,JobSuccessExitCode,LastRemoteWallClockTime",
  ...resources.map(({ kind }) => `Request${kind},${kind}Usage,${kind}Provisioned`),
].join();

function figuresOf(jobs: Ad[], { kind, unit }: Resource): Figures | undefined {
  const pairs = jobs.flatMap((job) => {
    // A request that is an expression got its value from the slot.
    const asked = numberIn(job, `Request${kind}`) ?? numberIn(job, `${kind}Provisioned`) ?? 0;
    const used = numberIn(job, `${kind}Usage`);
    const isTooShort = kind === "Cpus" && (numberIn(job, "LastRemoteWallClockTime") ?? 0) < leastSecondsForCpus;
    return used === undefined || asked <= 0 || isTooShort ? [] : [{ used: used * unit, asked: asked * unit }];
  });
  if (pairs.length === 0) return undefined;
  const asked = Math.max(...pairs.map((each) => each.asked));
  const used = Math.max(...pairs.map((each) => each.used));
  return { used, asked, requestsDiffer: pairs.some((each) => each.asked !== asked) };
}

function review(resource: Resource, seen: Figures): { gauge: Child; advice: Child } {
  const { name, kind, show, write } = resource;
  const { used, asked, requestsDiffer } = seen;
  const reading = `${show(used)} of ${requestsDiffer ? "up to " : ""}${show(asked)}`;
  const better = requestsDiffer ? undefined : resource.better(seen);
  const advice =
    better !== undefined &&
    h(
      "p",
      "",
      h("code", "", `request_${kind.toLowerCase()} = ${write(better)}`),
      better < asked ? " so that more jobs can run at once" : " so that each job has enough",
    );
  return { gauge: meter(name, reading, used, asked, used > 1.05 * asked ? "failed" : "running"), advice };
}

/** Of the jobs that succeeded, since others may have stopped short of their needs. Nothing before there are any. */
export async function usageCard(cluster: string): Promise<Child> {
  // Local and grid jobs have no slot.
  const query = { ids: cluster, constraint: "JobStatus == 4 && CpusProvisioned > 0", projection, limit: mostJobsRead };
  const pages = await Promise.all(["/v1/jobs", "/v1/history"].map((path) => get<{ jobs: Ad[] }>(path, query)));
  const jobs = pages.flatMap((page) => page.jobs).filter((job) => standingOf(job).state === "done");
  const reviews = resources.flatMap((resource) => {
    const seen = figuresOf(jobs, resource);
    return seen ? [review(resource, seen)] : [];
  });
  if (reviews.length === 0) return undefined;
  const advice = reviews.map((each) => each.advice).filter(Boolean);
  return card(
    "Peak use against request",
    `of ${counted(jobs.length, "job")} that succeeded`,
    h(
      "div",
      "meters",
      reviews.map((each) => each.gauge),
    ),
    advice.length > 0 && notice("accent", "Next time, try", advice),
  );
}
