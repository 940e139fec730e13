import { live } from "../live";
import { type Path, type Route, readPaths, readSites, type Site, siteOf } from "../network";
import type { Page } from "../page";
import { type Child, fill, h, svg } from "../ui/dom";
import { abridged, bytes, counted, number } from "../ui/format";
import { badge, card, emptyState, heading, legend, loading, type Tone, table } from "../ui/widgets";

const routeLooks: Record<Route, [Tone, string]> = {
  direct: ["done", "direct"],
  "same-network": ["done", "direct"],
  "dial-back": ["running", "direct, dialled back"],
  relay: ["held", "relayed"],
};
const roleNames: Record<string, string> = {
  COLLECTOR: "collector",
  NEGOTIATOR: "negotiator",
  SCHEDD: "submit",
  STARTD: "execute",
};
const mostNodesOfASite = 50;

/** Submit nodes on the left, the sites of the machines on the right, and a line for each kind of path. */
function diagram(paths: Path[]): SVGElement {
  const servers = [...new Set(paths.map((path) => path.from))];
  const sites = [...new Set(paths.map((path) => siteOf(path.to)))];
  const [width, boxWidth, rowHeight] = [560, 190, 68];
  const height = rowHeight * Math.max(servers.length, sites.length);
  const middleOf = <T>(item: T, all: T[]) => ((all.indexOf(item) + 0.5) * height) / all.length;
  const box = (x: number, y: number, title: string, remark: string) => {
    return [
      svg("rect", { x: x + 1, y: y - 25, width: boxWidth - 2, height: 50, rx: 10 }),
      svg("text", { x: x + 14, y: y - 3 }, abridged(title, 19)),
      svg("text", { x: x + 14, y: y + 14, class: "remark" }, abridged(remark, 22)),
    ];
  };
  const lines = paths.map(({ from, to, route }) => {
    const [start, end] = [middleOf(from, servers), middleOf(siteOf(to), sites)];
    const d = `M${boxWidth} ${start}C${width / 2} ${start} ${width / 2} ${end} ${width - boxWidth} ${end}`;
    return svg("path", { d, class: routeLooks[route][0] });
  });
  return svg(
    "svg",
    { class: "diagram", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "The paths of the table below" },
    lines,
    servers.map((server) => box(0, middleOf(server, servers), server.name, `in ${siteOf(server)}`)),
    sites.map((site) => box(width - boxWidth, middleOf(site, sites), site, "machines")),
  );
}

function pathsCard(paths: Path[], all: number): Child {
  if (paths.length === 0) {
    return card(
      "Paths",
      "",
      emptyState("network", "No paths yet", "They appear when a submit node and a machine are both up."),
    );
  }
  const rows = paths.map(({ from, to, route, isUp, why, relayedBytes }) => [
    from.name,
    to.name,
    badge(...routeLooks[route]),
    isUp ? "open" : h("span", "muted", "not open now"),
    relayedBytes !== undefined && bytes(relayedBytes),
    h("span", "muted prose", why),
  ]);
  return card(
    "Paths",
    legend(routeLooks.direct, routeLooks["dial-back"], routeLooks.relay),
    diagram(paths),
    table(["From", "To", "Route", "Link", ">Relayed", "Why"], rows),
    all > paths.length &&
      h(
        "p",
        "muted",
        `These are ${paths.length} of ${number(all)}. `,
        h("code", "", "troupe route FROM TO"),
        " shows any other.",
      ),
  );
}

function siteCard({ name, nodes }: Site): HTMLElement {
  const troubleFirst = [...nodes].sort((a, b) => Number(a.health === "up") - Number(b.health === "up"));
  const rows = troubleFirst.slice(0, mostNodesOfASite).map((node) => [
    node.name,
    node.roles
      .split(/[ ,]+/)
      .flatMap((role) => roleNames[role] ?? [])
      .join(", "),
    h("code", "", node.address),
    badge(node.health === "up" ? "done" : "failed", node.health),
  ]);
  const size = `${nodes.length > rows.length ? `${rows.length} of ` : ""}${counted(nodes.length, "node")}`;
  return card(name, size, h("div", "site", table(["Node", "Roles", "Address", "Health"], rows)));
}

export function networkPage(page: Page): void {
  const body = h("div", "stack", loading());
  page.show(heading("Network", "The pool's sites, and how jobs reach their machines"), body);
  if (live.node.personal) {
    const advice =
      "A personal pool is one node, and nothing leaves it. In a pool of several, this page shows which paths are direct and which are relayed.";
    fill(body, h("div", "card", emptyState("network", "Everything is on this machine", advice)));
    return;
  }
  const load = async () => {
    const sites = await readSites();
    const { paths, all } = await readPaths(sites);
    fill(body, pathsCard(paths, all), sites.map(siteCard));
  };
  page.keepFresh(load, () => false);
}
