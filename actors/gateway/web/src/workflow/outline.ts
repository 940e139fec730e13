// Reduces a workflow of any size to a graph that fits a page, in time linear in the workflow's text.

/** Each of `children` waits for all of `parents`. Both are indices of nodes. */
export interface Dependency {
  parents: number[];
  children: number[];
}

/** One node, or several at about the same depth. */
export interface Box {
  label: string;
  nodes: number[];
  column: number;
  /** All are in earlier columns. */
  parents: Set<Box>;
}

const mostColumns = 16;
const mostBoxesInAColumn = 6;

function groupBy<Key>(nodes: number[], keyOf: (node: number) => Key): Map<Key, number[]> {
  const groups = new Map<Key, number[]>();
  for (const node of nodes) {
    const key = keyOf(node);
    const group = groups.get(key);
    if (group) group.push(node);
    else groups.set(key, [node]);
  }
  return groups;
}

/** The length of the longest chain of parents above each node. */
function depthsOf(count: number, dependencies: Dependency[]): number[] {
  const nodes = Array.from({ length: count }, () => ({ depth: 0, waits: 0, joins: [] as Join[] }));
  type Join = { depth: number; waits: number; children: typeof nodes };
  for (const { parents, children } of dependencies) {
    const join: Join = { depth: 0, waits: parents.length, children: children.flatMap((child) => nodes[child] ?? []) };
    for (const parent of parents) nodes[parent]?.joins.push(join);
    for (const child of join.children) child.waits++;
  }
  const settled = nodes.filter((node) => node.waits === 0);
  for (const node of settled) {
    for (const join of node.joins) {
      join.depth = Math.max(join.depth, node.depth + 1);
      if (--join.waits > 0) continue;
      for (const child of join.children) {
        child.depth = Math.max(child.depth, join.depth);
        if (--child.waits === 0) settled.push(child);
      }
    }
  }
  return nodes.map((node) => node.depth);
}

/** Nodes whose names differ only in their numbers go together, and the smallest such families share a box. */
function families(nodes: number[], names: string[]): [string, number[]][] {
  const alike = [...groupBy(nodes, (node) => (names[node] ?? "").replace(/\d+/g, "*"))];
  if (alike.length <= mostBoxesInAColumn) return alike;
  alike.sort(([, a], [, b]) => b.length - a.length);
  const others = alike.splice(mostBoxesInAColumn - 1).flatMap(([, members]) => members);
  return [...alike, ["Others", others]];
}

/** The boxes of each column, from the nodes that wait for none to the last. */
export function outline(names: string[], dependencies: Dependency[]): Box[][] {
  const depths = depthsOf(names.length, dependencies);
  const levels = depths.reduce((most, depth) => Math.max(most, depth), 0) + 1;
  const levelsInAColumn = Math.ceil(levels / mostColumns);
  const byColumn = groupBy([...names.keys()], (node) => Math.floor((depths[node] ?? 0) / levelsInAColumn));
  const boxOf: Box[] = new Array(names.length);
  const columns: Box[][] = [];
  for (const [column, members] of byColumn) {
    // In a column of several levels, single nodes would look as if they could run side by side.
    const isPlain = levelsInAColumn === 1 && members.length <= mostBoxesInAColumn;
    const groups = isPlain ? members.map((node): [string, number[]] => ["", [node]]) : families(members, names);
    columns[column] = groups.map(([family, nodes]) => {
      const label = nodes.length === 1 ? (names[nodes[0] ?? 0] ?? "") : family;
      const box = { label, nodes, column, parents: new Set<Box>() };
      for (const node of nodes) boxOf[node] = box;
      return box;
    });
  }
  const boxesOf = (nodes: number[]) => new Set(nodes.flatMap((node) => boxOf[node] ?? []));
  for (const { parents, children } of dependencies) {
    const above = boxesOf(parents);
    for (const child of boxesOf(children)) {
      for (const parent of above) if (parent.column < child.column) child.parents.add(parent);
    }
  }
  return columns;
}
