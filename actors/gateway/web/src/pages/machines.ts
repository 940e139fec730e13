import { type Ad, numberIn, textIn } from "../api";
import { live } from "../live";
import { capacityMeters, capacityOf, isClaimed, type Machine, readMachines } from "../machines";
import type { Page } from "../page";
import { type Child, fill, h } from "../ui/dom";
import { bytes, counted, mib, number } from "../ui/format";
import { badge, button, card, emptyState, heading, link, loading, table } from "../ui/widgets";

const machinesAtOnce = 30;

function slotState(slot: Ad): HTMLElement {
  if (slot.State === "Unclaimed") return badge("idle", slot.Cpus === 0 ? "all shared out" : "free");
  if (isClaimed(slot) && slot.Activity === "Busy") return badge("running", "busy");
  return badge(
    "held",
    (isClaimed(slot) && slot.Activity !== "Idle" ? textIn(slot, "Activity") : textIn(slot, "State")).toLowerCase(),
  );
}

function slotRow(slot: Ad): Child[] {
  const job = textIn(slot, "JobId");
  const isOurs = textIn(slot, "GlobalJobId").startsWith(`${live.node.name}#`);
  return [
    textIn(slot, "Name").split("@")[0],
    slotState(slot),
    isOurs ? link(`#/jobs/${job}`, job) : job,
    textIn(slot, "RemoteUser").split("@")[0],
    number(numberIn(slot, "Cpus") ?? 0),
    bytes((numberIn(slot, "Memory") ?? 0) * mib),
  ];
}

function machineCard({ name, system, slots }: Machine): HTMLElement {
  const listed = table(["Slot", "State", "Job", "User", ">CPUs", ">Memory"], slots.map(slotRow));
  return card(name, system, h("div", "pair", capacityMeters(capacityOf(slots))), h("div", "slots", listed));
}

export function machinesPage(page: Page): void {
  const filter = h("input", { type: "search", placeholder: "Filter by name", "aria-label": "Filter machines" });
  const [top, body] = [h("div", "", heading("Machines", "")), h("div", "stack", loading())];
  page.show(top, h("div", "toolbar", filter), body);

  let machines: Machine[] = [];
  let shown = machinesAtOnce;
  const showMore = () => {
    shown += machinesAtOnce;
    draw();
  };
  const draw = () => {
    const { cpus, usedCpus } = capacityOf(machines.flatMap((machine) => machine.slots));
    fill(
      top,
      heading(
        "Machines",
        `${counted(machines.length, "machine")}, with ${number(usedCpus)} of ${counted(cpus, "CPU")} in use`,
      ),
    );
    const passing = machines.filter(({ name }) => name.toLowerCase().includes(filter.value.trim().toLowerCase()));
    const none =
      machines.length > 0
        ? emptyState("machines", "No machine matches", "Try a part of its name.")
        : emptyState(
            "machines",
            "No machines",
            "An admin adds one with ",
            h("code", "", "troupe invite --roles STARTD"),
            ".",
          );
    fill(
      body,
      passing.length > 0 ? h("div", "tiles", passing.slice(0, shown).map(machineCard)) : h("div", "card", none),
      passing.length > shown && button("Show more", showMore),
    );
  };
  filter.addEventListener("input", draw);
  page.keepFresh(async () => {
    machines = await readMachines();
    draw();
  });
}
