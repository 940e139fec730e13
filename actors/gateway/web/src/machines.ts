import { type Ad, get, numberIn, textIn } from "./api";
import { bytes, mib, number } from "./ui/format";
import { meter } from "./ui/widgets";

export interface Capacity {
  cpus: number;
  memory: number;
  gpus: number;
  usedCpus: number;
  usedMemory: number;
  usedGpus: number;
}

export interface Machine {
  name: string;
  system: string;
  slots: Ad[];
}

const projection = "Name,State,Activity,Cpus,Memory,GPUs,SlotType,JobId,GlobalJobId,RemoteUser,OpSysAndVer,Arch";

export function isClaimed(slot: Ad): boolean {
  return slot.State === "Claimed" || slot.State === "Preempting";
}

/** A partitionable slot advertises what is left of it, so the slots add up to the whole. */
export function capacityOf(slots: Ad[]): Capacity {
  const sum = (name: string, of: Ad[]) => of.reduce((total, slot) => total + (numberIn(slot, name) ?? 0), 0);
  const claimed = slots.filter(isClaimed);
  return {
    cpus: sum("Cpus", slots),
    memory: sum("Memory", slots) * mib,
    gpus: sum("GPUs", slots),
    usedCpus: sum("Cpus", claimed),
    usedMemory: sum("Memory", claimed) * mib,
    usedGpus: sum("GPUs", claimed),
  };
}

export function capacityMeters({ cpus, memory, gpus, usedCpus, usedMemory, usedGpus }: Capacity): HTMLElement[] {
  return [
    meter("CPUs", `${number(usedCpus)} of ${number(cpus)}`, usedCpus, cpus),
    meter("Memory", `${bytes(usedMemory)} of ${bytes(memory)}`, usedMemory, memory),
    ...(gpus > 0 ? [meter("GPUs", `${number(usedGpus)} of ${number(gpus)}`, usedGpus, gpus)] : []),
  ];
}

/** By name, as are their slots. */
export async function readMachines(): Promise<Machine[]> {
  const { machines: slots } = await get<{ machines: Ad[] }>("/v1/machines", { projection });
  const { compare } = new Intl.Collator(undefined, { numeric: true });
  const byName = new Map<string, Machine>();
  for (const slot of slots.sort((a, b) => compare(textIn(a, "Name"), textIn(b, "Name")))) {
    const name = textIn(slot, "Name").replace(/^[^@]*@/, "");
    const machine = byName.get(name) ?? {
      name,
      system: `${textIn(slot, "OpSysAndVer")} ${textIn(slot, "Arch")}`,
      slots: [],
    };
    machine.slots.push(slot);
    byName.set(name, machine);
  }
  return [...byName.values()].sort((a, b) => compare(a.name, b.name));
}
