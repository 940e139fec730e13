import { get } from "../api";
import type { Page } from "../page";
import { type Child, fill, h } from "../ui/dom";
import { counted, number } from "../ui/format";
import { bar, card, emptyState, heading, legend, loading, notice, type Tone, table } from "../ui/widgets";

interface Group {
  Name: string;
  Parent?: string;
  SurplusPolicy: string;
  SubtreeQuota: number;
  Requested: number;
  WeightedResourcesUsed: number;
}

interface Quotas {
  pool_size: number;
  warnings: string[];
  groups: Group[];
}

interface Account {
  Name: string;
  IsAccountingGroup: boolean;
  Priority: number;
  WeightedResourcesUsed: number;
  WeightedAccumulatedUsage: number;
}

/** Demand and usage count the subgroups too, as the quota does. */
interface Branch {
  group: Group;
  depth: number;
  demand: number;
  usage: number;
}

const mostRows = 300;

/** Each group, followed by those under it. */
function flatten(groups: Group[]): Branch[] {
  const children = new Map<string | undefined, Group[]>();
  for (const group of groups) children.set(group.Parent, [...(children.get(group.Parent) ?? []), group]);
  const branches: Branch[] = [];
  const visit = (group: Group, depth: number): Branch => {
    const branch = { group, depth, demand: group.Requested, usage: group.WeightedResourcesUsed };
    branches.push(branch);
    for (const child of children.get(group.Name) ?? []) {
      const { demand, usage } = visit(child, depth + 1);
      branch.demand += demand;
      branch.usage += usage;
    }
    return branch;
  };
  for (const root of children.get(undefined) ?? []) visit(root, 0);
  return branches;
}

function groupRow({ group, depth, demand, usage }: Branch, poolSize: number): HTMLElement {
  const measure = (tone: Tone, name: string, value: number) => [
    h("div", value > poolSize ? "beyond" : "", bar(`${name} ${number(value)}`, poolSize, [tone, value])),
    h("span", "number small", number(value)),
  ];
  const surplus = group.SurplusPolicy === "no" ? "keeps to its quota" : "may use surplus";
  return h(
    "li",
    "group",
    h(
      "div",
      { class: depth > 0 ? "branch" : "", style: `--depth: ${depth}` },
      h("strong", "", depth > 0 ? group.Name : "Whole pool"),
      depth > 0 && h("div", "muted small", surplus),
    ),
    h(
      "div",
      "measures",
      measure("accent", "Quota", group.SubtreeQuota),
      measure("idle", "Demand", demand),
      measure("running", "Usage", usage),
    ),
  );
}

function groupsCard({ groups, pool_size }: Quotas): Child {
  const branches = flatten(groups);
  const knob = h("code", "", "GROUP_NAMES");
  return card(
    "Groups",
    legend(["accent", "quota"], ["idle", "demand"], ["running", "usage"]),
    h(
      "ul",
      "rows",
      branches.slice(0, mostRows).map((branch) => groupRow(branch, pool_size)),
    ),
    branches.length === 1 &&
      h(
        "p",
        "muted",
        "This pool has no groups, so its users share it by priority. An admin adds some with ",
        knob,
        ".",
      ),
    branches.length > mostRows &&
      h("p", "muted", h("code", "", "troupe quotas"), ` lists all ${number(branches.length)}.`),
  );
}

function usersCard(accounts: Account[]): Child {
  const users = accounts.filter((account) => !account.IsAccountingGroup);
  users.sort((a, b) => b.WeightedResourcesUsed - a.WeightedResourcesUsed || a.Priority - b.Priority);
  const rows = users
    .slice(0, mostRows)
    .map((user) => [
      user.Name,
      number(user.WeightedResourcesUsed),
      number(user.Priority),
      number(user.WeightedAccumulatedUsage / 3600),
    ]);
  if (rows.length === 0)
    return card("Users", "", emptyState("shares", "Nobody yet", "Users appear with their first job."));
  return card(
    "Users",
    "the lower the priority's number, the larger the share",
    table(["User", ">In use", ">Priority", ">Hours used"], rows),
  );
}

export function sharesPage(page: Page): void {
  const [top, body] = [h("div", "", heading("Shares", "")), h("div", "stack", loading())];
  page.show(top, body);
  page.keepFresh(async () => {
    const [quotas, { accounts }] = await Promise.all([
      get<Quotas>("/v1/quotas"),
      get<{ accounts: Account[] }>("/v1/priorities"),
    ]);
    fill(
      top,
      heading(
        "Shares",
        `Who gets how much of the pool's ${counted(quotas.pool_size, "unit")} of slot weight, usually CPUs`,
      ),
    );
    fill(
      body,
      quotas.warnings.map((warning) => notice("held", "Check the quotas", warning)),
      groupsCard(quotas),
      usersCard(accounts),
    );
  });
}
