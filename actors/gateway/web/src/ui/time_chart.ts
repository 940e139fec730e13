import {
  Chart,
  type ChartOptions,
  Filler,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
} from "chart.js";
import { h } from "./dom";
import { clock, moment } from "./format";
import { themeChanges, themeColour } from "./theme";
import type { Tone } from "./widgets";

Chart.register(Filler, LinearScale, LineController, LineElement, PointElement, Tooltip);

export interface Series {
  label: string;
  tone: Tone;
  points: { x: number; y: number }[];
}

function optionsFor(from: number, to: number): ChartOptions<"line"> {
  const ticks = { color: themeColour("muted"), font: { family: themeColour("sans"), size: 11 } };
  const tickSeconds = 60 * Math.ceil((to - from) / 5 / 60);
  return {
    animation: false,
    maintainAspectRatio: false,
    interaction: { mode: "index", intersect: false },
    elements: { point: { radius: 0 }, line: { borderWidth: 2, borderJoinStyle: "round" } },
    scales: {
      x: {
        type: "linear",
        min: from,
        max: to,
        grid: { display: false, drawBorder: false },
        ticks: { ...ticks, maxRotation: 0, callback: (time) => clock(Number(time)) },
        afterBuildTicks: (axis) => {
          const first = Math.ceil(from / tickSeconds) * tickSeconds;
          const length = Math.floor((to - first) / tickSeconds) + 1;
          axis.ticks = Array.from({ length }, (_, index) => ({ value: first + index * tickSeconds }));
        },
      },
      y: {
        min: 0,
        suggestedMax: 4,
        grid: { color: themeColour("line"), drawBorder: false, drawTicks: false },
        ticks: { ...ticks, precision: 0, maxTicksLimit: 5, padding: 8 },
      },
    },
    plugins: { tooltip: { boxPadding: 4, callbacks: { title: (items) => moment(items[0]?.parsed.x ?? 0) } } },
  };
}

/** Lines over time, in the theme's colours. */
export class TimeChart {
  readonly element: HTMLElement;
  private readonly chart: Chart<"line">;
  private redraw = () => {};

  constructor(label: string, signal: AbortSignal) {
    const canvas = h("canvas", { role: "img", "aria-label": label });
    this.element = h("div", "chart", canvas);
    this.chart = new Chart(canvas, { type: "line", data: { datasets: [] }, options: { maintainAspectRatio: false } });
    themeChanges.addEventListener("change", () => this.redraw(), { signal });
    signal.addEventListener("abort", () => this.chart.destroy());
  }

  show(from: number, to: number, series: Series[]): void {
    this.redraw = () => {
      this.chart.options = optionsFor(from, to);
      this.chart.data.datasets = series.map(({ label, tone, points }) => ({
        label,
        data: points,
        fill: true,
        borderColor: themeColour(tone),
        backgroundColor: `${themeColour(tone)}1f`,
        pointBackgroundColor: themeColour(tone),
      }));
      this.chart.update();
    };
    this.redraw();
  }
}
