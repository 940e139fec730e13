import { type Child, h } from "./dom";
import { button, type Tone } from "./widgets";

export const toasts = h("div", { class: "toasts", role: "status" });

export function toast(tone: Tone, text: string): void {
  const shown = h("div", `toast ${tone}`, text);
  toasts.append(shown);
  setTimeout(() => shown.remove(), tone === "failed" ? 10_000 : 4000);
}

/** Resolves to whether the user pressed `action`. Without one, it only informs. */
export function ask(title: string, body: Child, action?: string): Promise<boolean> {
  const dialog: HTMLDialogElement = h(
    "dialog",
    { "aria-label": title },
    h("h2", "", title),
    body,
    h(
      "div",
      "row",
      button(action ? "Cancel" : "Close", () => dialog.close()),
      action && button(action, () => dialog.close("yes"), "primary danger"),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}
