const numbers = new Intl.NumberFormat(undefined, { maximumFractionDigits: 1 });
const moments = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const clocks = new Intl.DateTimeFormat(undefined, { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });

export const kib = 1024;
export const mib = 1024 * kib;

export function number(value: number): string {
  return numbers.format(value);
}

/** "1 job", "2 jobs". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${number(count)} ${count === 1 ? noun : plural}`;
}

export function bytes(count: number): string {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(count, 1)) / 10), units.length - 1);
  return `${number(count / kib ** power)} ${units[power]}`;
}

export function duration(seconds: number): string {
  const whole = Math.max(Math.floor(seconds), 0);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min`;
  if (whole < 86400) return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
  return `${Math.floor(whole / 86400)} d ${Math.floor(whole / 3600) % 24} h`;
}

export function elapsed(since: number): string {
  return duration(Date.now() / 1000 - since);
}

export function moment(time: number): string {
  return moments.format(time * 1000);
}

export function clock(time: number): string {
  return clocks.format(time * 1000);
}

export function percent(part: number, whole: number): string {
  return `${whole > 0 ? Math.round((100 * part) / whole) : 0}%`;
}

/** For users' text in a place that a very long one would spoil. */
export function abridged(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most - 1)}…` : text;
}
