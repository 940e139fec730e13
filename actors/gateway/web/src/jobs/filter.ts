import type { Batch, Job } from "./model";

type Test = (job: Job) => boolean;

/** What one word asks of a batch's jobs: all pass, none does, or each must be tried. */
function testFor(word: string, batch: Batch): Test | boolean {
  const owner = batch.owner.toLowerCase();
  if (word.startsWith("owner:")) return owner === word.slice("owner:".length);
  if (owner.includes(word) || batch.name.toLowerCase().includes(word) || word === String(batch.cluster)) return true;
  return (job) => job.id === word || job.command.toLowerCase().includes(word) || job.note.toLowerCase().includes(word);
}

/** The jobs that have every word of `text`. */
export function matching(batch: Batch, text: string): Job[] {
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  const verdicts = words.map((word) => testFor(word, batch));
  if (verdicts.includes(false)) return [];
  const tests = verdicts.filter((verdict): verdict is Test => verdict !== true);
  return batch.jobs.filter((job): job is Job => job !== undefined && tests.every((test) => test(job)));
}
