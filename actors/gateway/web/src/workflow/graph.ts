import { ApiError, get } from "../api";
import { type Child, fill, h, svg } from "../ui/dom";
import { counted, number } from "../ui/format";
import { badge, bar, button, card, legend, link, loading, type Tone, table } from "../ui/widgets";
import { boxSize, type Layout, layOut } from "./layout";
import { type Box, type Dependency, outline } from "./outline";

/** In the order of the list: what needs a look comes first. */
const looks = {
  failed: ["failed", "failed"],
  held: ["held", "held"],
  running: ["running", "running"],
  pre: ["accent", "PRE script"],
  post: ["accent", "POST script"],
  queued: ["idle", "queued"],
  ready: ["idle", "ready"],
  futile: ["removed", "cannot run"],
  waiting: ["idle", "waiting"],
  done: ["done", "done"],
} as const;
type NodeState = keyof typeof looks;
const nodeStates = Object.keys(looks) as NodeState[];

interface WorkflowNode {
  name: string;
  state: NodeState;
  /** 0 until it has one. */
  cluster: number;
  retries: number;
  /** Its job is a workflow too. */
  workflow: boolean;
  error: string;
}

interface Workflow {
  ended: boolean;
  nodes: WorkflowNode[];
  dependencies: Dependency[];
}

const nodesAtOnce = 10;

/** The states that some of the nodes have, with those nodes. */
function byState(nodes: WorkflowNode[]): [NodeState, WorkflowNode[]][] {
  return nodeStates
    .map((state): [NodeState, WorkflowNode[]] => [state, nodes.filter((node) => node.state === state)])
    .filter(([, members]) => members.length > 0);
}

function tally(nodes: WorkflowNode[]): [Tone, string][] {
  return byState(nodes).map(([state, { length }]) => [looks[state][0], `${number(length)} ${looks[state][1]}`]);
}

function nodeBar(nodes: WorkflowNode[]): HTMLElement {
  const parts = byState(nodes).map(([state, { length }]): [Tone, number] => [looks[state][0], length]);
  const label = tally(nodes).map(([, text]) => text);
  return bar(label.join(", "), nodes.length, ...parts.filter(([tone]) => tone !== "idle").reverse());
}

function nodeRow({ name, state, cluster, retries, workflow, error }: WorkflowNode): Child[] {
  return [
    name,
    badge(looks[state][0], looks[state][1]),
    cluster > 0 && link(`#/jobs/${cluster}${workflow ? ".0" : ""}`, String(cluster)),
    retries > 0 && number(retries),
    error && h("span", "muted prose", error),
  ];
}

/** A workflow's nodes by state: as a graph, and as a list of all or of the box that the user has chosen. */
export class WorkflowGraph {
  private readonly summary = h("div");
  private readonly body = h("div", "stack", loading());
  readonly element = card("Nodes", this.summary, this.body);
  private nodes: WorkflowNode[] = [];
  private layout: Layout | undefined;
  private chosen: Box | undefined;
  private listed = nodesAtOnce;
  private hasEnded = false;

  constructor(private readonly cluster: number) {}

  async update(): Promise<void> {
    if (this.hasEnded) return;
    try {
      const { ended, nodes, dependencies } = await get<Workflow>(`/v1/workflows/${this.cluster}`);
      const names = nodes.map((node) => node.name);
      if (!this.layout || nodes.length !== this.nodes.length) this.layout = layOut(outline(names, dependencies));
      this.nodes = nodes;
      this.hasEnded = ended;
      this.draw();
    } catch (error) {
      if (!(error instanceof ApiError && [404, 409].includes(error.status))) throw error;
      const cause =
        error.status === 409
          ? "The graph appears once the workflow has started and its file is read."
          : "The graph of this workflow is no longer kept.";
      fill(this.summary);
      fill(this.body, h("p", "muted", cause));
    }
  }

  private membersOf(box: Box): WorkflowNode[] {
    return box.nodes.flatMap((index) => this.nodes[index] ?? []);
  }

  private choose(box: Box | undefined): void {
    this.chosen = box;
    this.listed = nodesAtOnce;
    this.draw();
  }

  private draw(): void {
    fill(this.summary, legend(...tally(this.nodes)));
    fill(this.body, this.layout && h("div", "graph-view", this.graph(this.layout)), this.list());
  }

  private graph({ width, height, boxes, lines }: Layout): HTMLElement {
    const passed = new Set<Box>();
    const buttons = boxes.map(({ box, left, top }) => {
      const members = this.membersOf(box);
      const state = byState(members)[0]?.[0] ?? "waiting";
      if (members.every((node) => node.state === "done")) passed.add(box);
      const [tone, name] = looks[state];
      return h(
        "button",
        {
          type: "button",
          class: `graph-box ${tone}`,
          title: box.label,
          style: `left: ${left}px; top: ${top}px; width: ${boxSize.width}px; height: ${boxSize.height}px`,
          "aria-pressed": String(box === this.chosen),
          onclick: () => this.choose(box === this.chosen ? undefined : box),
        },
        h("strong", "clipped", box.label),
        members.length === 1
          ? legend([tone, name])
          : h("div", "bundle muted small", number(members.length), nodeBar(members)),
      );
    });
    const paths = lines.map(({ from, path }) => svg("path", { d: path, class: passed.has(from) ? "done" : "idle" }));
    return h(
      "div",
      { class: "graph", role: "group", "aria-label": "Graph", style: `width: ${width}px; height: ${height}px` },
      svg("svg", { width, height, "aria-hidden": "true" }, paths),
      buttons,
    );
  }

  private list(): Child {
    const nodes = byState(this.chosen ? this.membersOf(this.chosen) : this.nodes).flatMap(([, members]) => members);
    const showMore = () => {
      this.listed += 100;
      this.draw();
    };
    return [
      h(
        "div",
        "spread small",
        h("span", "muted clipped", counted(nodes.length, "node"), this.chosen && ` in ${this.chosen.label}`),
        this.chosen && button("List all", () => this.choose(undefined), "quiet"),
      ),
      table(["Node", "State", "Batch", ">Retries", "Error"], nodes.slice(0, this.listed).map(nodeRow)),
      nodes.length > this.listed && button("Show more", showMore),
    ];
  }
}
