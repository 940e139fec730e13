// Places a workflow's boxes in pixels, from left to right, and routes the lines between them.

import type { Box } from "./outline";

export const boxSize = { width: 146, height: 58 };
const columnGap = 42;
const rowGap = 12;

/** A box, or the lane in which a box's lines cross a later column, so that none runs behind another box. */
interface Place {
  box: Box;
  isLane: boolean;
  sources: Set<Place>;
  x: number;
  /** Of its middle. */
  y: number;
}

export interface Layout {
  width: number;
  height: number;
  boxes: { box: Box; left: number; top: number }[];
  /** SVG paths, each with the box that it comes from. */
  lines: { from: Box; path: string }[];
}

function placesOf(columns: Box[][]): Place[][] {
  const places = columns.map((): Place[] => []);
  const placeOf = (box: Box, column: number): Place => {
    const known = places[column]?.find((place) => place.box === box);
    if (known) return known;
    const isLane = column > box.column;
    const sources = new Set((isLane ? [box] : [...box.parents]).map((source) => placeOf(source, column - 1)));
    const place = { box, isLane, sources, x: column * (boxSize.width + columnGap), y: 0 };
    places[column]?.push(place);
    return place;
  };
  for (const box of columns.flat()) placeOf(box, box.column);
  return places;
}

function extentOf({ isLane }: Place): number {
  return (isLane ? 0 : boxSize.height) + rowGap;
}

function pathBetween(from: Place, to: Place): string {
  const start = from.x + boxSize.width;
  const middle = start + columnGap / 2;
  return `M${start} ${from.y}C${middle} ${from.y} ${middle} ${to.y} ${to.x} ${to.y}${to.isLane ? `h${boxSize.width}` : ""}`;
}

export function layOut(columns: Box[][]): Layout {
  const places = placesOf(columns);
  const heightOf = (column: Place[]) => column.reduce((sum, place) => sum + extentOf(place), 0);
  const height = Math.max(0, ...places.map(heightOf));
  // Lines cross least if each place is level with those that it comes from.
  const pull = ({ sources }: Place) => [...sources].reduce((sum, source) => sum + source.y / sources.size, 0);
  for (const column of places) {
    let top = (height - heightOf(column)) / 2;
    for (const place of column.sort((a, b) => pull(a) - pull(b))) {
      place.y = top + extentOf(place) / 2;
      top += extentOf(place);
    }
  }
  const all = places.flat();
  return {
    width: Math.max(columns.length * (boxSize.width + columnGap) - columnGap, 0),
    height,
    boxes: all.filter(({ isLane }) => !isLane).map(({ box, x, y }) => ({ box, left: x, top: y - boxSize.height / 2 })),
    lines: all.flatMap((to) => [...to.sources].map((from) => ({ from: from.box, path: pathBetween(from, to) }))),
  };
}
