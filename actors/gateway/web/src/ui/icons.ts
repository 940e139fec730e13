import { svg } from "./dom";

const paths = {
  overview: "M3 13h4l3-8 4 14 3-6h4",
  jobs: "M9 6h11M9 12h11M9 18h11M4 6h1M4 12h1M4 18h1",
  submit: "M12 15V4M7 9l5-5 5 5M4 15v4h16v-4",
  shares: "M11 5a8 8 0 1 0 8 8h-8zM15 3v6h6a7 7 0 0 0-6-6z",
  machines: "M4 4h16v7H4zM4 13h16v7H4zM8 7.5h1M8 16.5h1",
  network: "M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4",
  theme: "M20 14a8 8 0 1 1-10-10 7 7 0 0 0 10 10z",
  keys: "M3 6h18v12H3zM7 10h.1M12 10h.1M17 10h.1M8 14h8",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  download: "M12 4v11M7 10l5 5 5-5M5 20h14",
  next: "M9 6l6 6-6 6",
  close: "M6 6l12 12M18 6L6 18",
  warning: "M12 4l9 16H3zM12 10v4M12 17h.1",
};

export type IconName = keyof typeof paths;

export function icon(name: IconName): SVGElement {
  return svg("svg", { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: paths[name] }));
}
