import { type Child, h } from "./dom";
import { type IconName, icon } from "./icons";

/** A class that sets the colour `--tone`. */
export type Tone = "running" | "idle" | "held" | "done" | "failed" | "removed" | "accent";

export function heading(title: Child, subtitle: Child, ...actions: Child[]): HTMLElement {
  return h("header", "heading", h("div", "", h("h1", "", title), h("p", "muted", subtitle)), h("div", "row", actions));
}

export function card(title: string, aside: Child, ...body: Child[]): HTMLElement {
  return h("section", "card", h("header", "", h("h2", "", title), h("div", "aside", aside)), body);
}

export function button(label: Child, onclick: () => void, kind = ""): HTMLButtonElement {
  return h("button", { type: "button", class: `button ${kind}`, onclick }, label);
}

export function iconButton(name: IconName, label: string, onclick: () => void): HTMLElement {
  return h("button", { type: "button", class: "icon-button", title: label, "aria-label": label, onclick }, icon(name));
}

export function link(href: string, ...label: Child[]): HTMLElement {
  return h("a", { href }, label);
}

export function badge(tone: Tone, label: string = tone): HTMLElement {
  return h("span", `badge ${tone}`, label);
}

export function legend(...entries: (false | [Tone, string])[]): HTMLElement {
  return h(
    "div",
    "legend",
    entries.map((entry) => entry && h("span", entry[0], entry[1])),
  );
}

/** Buttons of which one is pressed. */
export function choice<T>(label: string, options: [T, Child][], chosen: T, choose: (value: T) => void): HTMLElement {
  const buttons = options.map(([value, text]) =>
    h("button", { type: "button", "aria-pressed": String(value === chosen), onclick: () => choose(value) }, text),
  );
  return h("div", { class: "choice", role: "group", "aria-label": label }, buttons);
}

export function bar(label: string, whole: number, ...parts: [Tone, number][]): HTMLElement {
  const segments = parts.map(([tone, size]) =>
    h("span", { class: tone, hidden: size <= 0, style: `width: ${Math.min((100 * size) / (whole || 1), 100)}%` }),
  );
  return h("div", { class: "bar", role: "img", "aria-label": label }, segments);
}

export function meter(name: string, reading: string, used: number, whole: number, tone: Tone = "running"): HTMLElement {
  return h(
    "div",
    "meter",
    h("div", "spread", h("span", "", name), h("span", "muted", reading)),
    bar(`${name}: ${reading}`, whole, [tone, used]),
  );
}

export function emptyState(name: IconName, title: string, ...advice: Child[]): HTMLElement {
  return h("div", "empty", icon(name), h("h3", "", title), h("p", "muted", advice));
}

export function notice(tone: Tone, title: string, ...details: Child[]): HTMLElement {
  return h("div", `notice ${tone}`, h("strong", "", title), details);
}

export function loading(): HTMLElement {
  return h("div", { class: "loading", role: "status" }, "Loading…");
}

/** A heading that starts with `>` is of a column of numbers. */
export function table(headings: string[], rows: Child[][]): HTMLElement {
  const kindOf = (column: number) => (headings[column]?.startsWith(">") ? "number" : "");
  const titles = headings.map((text) => text.replace(/^>/, ""));
  const head = titles.map((title, column) => h("th", kindOf(column), title));
  const body = rows.map((row) =>
    h(
      "tr",
      "",
      row.map((cell, column) => h("td", { class: kindOf(column), "data-heading": titles[column] }, cell)),
    ),
  );
  return h("div", "scroller", h("table", "", h("thead", "", h("tr", "", head)), h("tbody", "", body)));
}

/** Leaves out those without a value. */
export function facts(pairs: [string, Child][]): HTMLElement {
  return h(
    "dl",
    "facts",
    pairs.map(([name, value]) => !!value && [h("dt", "", name), h("dd", "", value)]),
  );
}
