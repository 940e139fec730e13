import { type Ad, numberIn, textIn } from "../api";
import { live } from "../live";
import { capacityMeters, capacityOf, isClaimed, type Machine, readMachines } from "../machines";
import type { Page } from "../page";
import { type Child, fill, h } from "../ui/dom";
import { bytes, counted, mib, number } from "../ui/format";
import { icon } from "../ui/icons";
import { badge, button, emptyState, heading, link, loading, type Tone, table } from "../ui/widgets";

const machinesAtOnce = 30;

function slotLook(slot: Ad): [Tone, string] {
  if (slot.State === "Unclaimed") return ["idle", slot.Cpus === 0 ? "all shared out" : "free"];
  if (isClaimed(slot) && slot.Activity === "Busy") return ["running", "busy"];
  return ["held", textIn(slot, isClaimed(slot) && slot.Activity !== "Idle" ? "Activity" : "State").toLowerCase()];
}

function slotRow(slot: Ad): Child[] {
  const job = textIn(slot, "JobId");
  const isOurs = textIn(slot, "GlobalJobId").startsWith(`${live.node.name}#`);
  return [
    textIn(slot, "Name").split("@")[0],
    badge(...slotLook(slot)),
    isOurs ? link(`#/jobs/${job}`, job) : job,
    textIn(slot, "RemoteUser").split("@")[0],
    number(numberIn(slot, "Cpus") ?? 0),
    bytes((numberIn(slot, "Memory") ?? 0) * mib),
  ];
}

/** A block for each slot, as wide as its CPUs, with the free ones last. */
function slotStrip(slots: Ad[]): HTMLElement {
  const blocks = [...slots.filter(isClaimed), ...slots.filter((slot) => !isClaimed(slot))].map((slot) => {
    const [tone, state] = slotLook(slot);
    const cpus = numberIn(slot, "Cpus") ?? 0;
    const title = `${textIn(slot, "Name").split("@")[0]}: ${state} ${textIn(slot, "JobId")}`;
    return cpus > 0 && h("span", { class: tone, title, style: `flex-grow: ${cpus}` });
  });
  return h("div", { class: slots.length > 64 ? "strip dense" : "strip", "aria-hidden": "true" }, blocks);
}

function machineCard({ name, system, slots }: Machine, isOpen: boolean, toggle: () => void): HTMLElement {
  const disclosure = h(
    "button",
    { type: "button", class: "disclosure", "aria-expanded": String(isOpen), onclick: toggle },
    icon("next"),
    h("span", "", h("h2", "", name), h("span", "muted small", `${system} · ${counted(slots.length, "slot")}`)),
  );
  return h(
    "section",
    "card machine",
    h("div", "outline", disclosure, capacityMeters(capacityOf(slots))),
    slotStrip(slots),
    isOpen && table(["Slot", "State", "Job", "User", ">CPUs", ">Memory"], slots.map(slotRow)),
  );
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
  /** The machines whose slots the user has opened or closed. */
  const opened = new Map<string, boolean>();
  const cardOf = (machine: Machine, _: number, listed: Machine[]) => {
    const isOpen = opened.get(machine.name) ?? listed.length === 1;
    return machineCard(machine, isOpen, () => {
      opened.set(machine.name, !isOpen);
      draw();
    });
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
      passing.length > 0 ? passing.slice(0, shown).map(cardOf) : h("div", "card", none),
      passing.length > shown && button("Show more", showMore),
    );
  };
  filter.addEventListener("input", draw);
  page.keepFresh(async () => {
    machines = await readMachines();
    draw();
  });
}
