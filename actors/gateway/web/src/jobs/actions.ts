import { causeOf, post } from "../api";
import { type Child, h } from "../ui/dom";
import { counted } from "../ui/format";
import { ask, toast } from "../ui/overlays";
import { button } from "../ui/widgets";
import type { Counts } from "./model";

const pastTense = { hold: "Held", release: "Released", remove: "Removed" };

async function act(action: keyof typeof pastTense, id: string): Promise<void> {
  try {
    type Reply = { results: [{ changed: number; denied: number }] };
    const { results } = await post<Reply>("/v1/jobs/actions", { action, select: [{ id }] });
    const { changed, denied } = results[0];
    if (changed > 0) toast("done", `${pastTense[action]} ${counted(changed, "job")}`);
    else if (denied > 0) toast("failed", `Only its owner or an admin may ${action} ${id}`);
    else toast("held", `Nothing to ${action}: the state of ${id} has changed`);
  } catch (error) {
    toast("failed", causeOf(error));
  }
}

/** The buttons that make sense for a job or a cluster with jobs in these states. */
export function actionButtons(id: string, { idle = 0, running = 0, held = 0 }: Partial<Counts>): Child {
  const active = idle + running + held;
  const remove = async () => {
    const title = id.includes(".") ? `Remove job ${id}?` : `Remove ${counted(active, "job")} of batch ${id}?`;
    const warning = h("p", "muted", "What is running will be stopped. This cannot be undone.");
    if (await ask(title, warning, "Remove")) await act("remove", id);
  };
  return [
    idle + running > 0 && button("Hold", () => act("hold", id)),
    held > 0 && button("Release", () => act("release", id), "primary"),
    active > 0 && button("Remove", remove, "danger"),
  ];
}
