import { ApiError, get } from "./api";

export interface PoolNode {
  id: string;
  name: string;
  roles: string;
  network: string;
  address: string;
  health: string;
}

export interface Site {
  name: string;
  nodes: PoolNode[];
}

export type Route = "direct" | "same-network" | "dial-back" | "relay";

interface RouteReport {
  route: Route;
  why: string;
  link: { state: string; route?: Route; detour?: string };
  relayed: { forth: { bytes: number }; back: { bytes: number } } | null;
}

export interface Path {
  from: PoolNode;
  to: PoolNode;
  /** The one in use, or without a link the one that would be tried. */
  route: Route;
  isUp: boolean;
  why: string;
  relayedBytes: number | undefined;
}

const mostPaths = 48;

export function siteOf(node: PoolNode): string {
  return node.network || "Public network";
}

export async function readSites(): Promise<Site[]> {
  const { nodes } = await get<{ nodes: PoolNode[] }>("/v1/nodes");
  const members = nodes.filter((node) => node.health !== "revoked").sort((a, b) => a.name.localeCompare(b.name));
  // Several nodes on one host have its name.
  const namesakes = members.filter(({ name }, index) => [-1, 1].some((step) => members[index + step]?.name === name));
  for (const node of namesakes) node.name += ` (${node.id.slice(0, 6)})`;
  const names = [...new Set(members.map(siteOf))].sort();
  return names.map((name) => ({ name, nodes: members.filter((node) => siteOf(node) === name) }));
}

async function readPath(from: PoolNode, to: PoolNode): Promise<Path[]> {
  try {
    const { route, why, link, relayed } = await get<RouteReport>("/v1/route", { from: from.id, to: to.id });
    const relayedBytes = relayed ? relayed.forth.bytes + relayed.back.bytes : undefined;
    return [{ from, to, route: link.route ?? route, isUp: link.state === "up", why: link.detour || why, relayedBytes }];
  } catch (error) {
    // The node has gone since it was listed.
    if (error instanceof ApiError && error.status === 404) return [];
    throw error;
  }
}

/** The ways that jobs take, from submit nodes to machines. In a large pool, an equal sample from each site. */
export async function readPaths(sites: Site[]): Promise<{ paths: Path[]; all: number }> {
  const running = (role: string, { nodes }: Site) =>
    nodes.filter((node) => node.health === "up" && node.roles.includes(role));
  const servers = sites.flatMap((site) => running("SCHEDD", site));
  const pairs = sites.flatMap((site) =>
    running("STARTD", site).flatMap((to, rank) =>
      servers.filter((from) => from !== to).map((from) => ({ from, to, rank })),
    ),
  );
  const sample = new Set([...pairs].sort((a, b) => a.rank - b.rank).slice(0, mostPaths));
  const paths = await Promise.all(pairs.filter((pair) => sample.has(pair)).map(({ from, to }) => readPath(from, to)));
  return { paths: paths.flat(), all: pairs.length };
}
