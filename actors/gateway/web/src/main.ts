import { store } from "./jobs/store";
import { live, type Status } from "./live";
import { Shell } from "./shell";
import { type Child, h } from "./ui/dom";
import { followTheme } from "./ui/theme";

// The gateway serves the page at this path only when it has refused the link.
const cameByDeadLink = location.pathname === "/sign-in";
let shell: Shell | undefined;

function showGate(title: string, ...advice: Child[]): void {
  document.title = "Troupe";
  document.body.replaceChildren(
    h("main", "gate card", h("img", { src: "/icon.svg", alt: "" }), h("h1", "", title), advice),
  );
}

function onStatus(status: Status): void {
  if (status === "signed out") {
    const first = cameByDeadLink ? "This link has expired" : "Sign in to Troupe";
    shell?.close();
    showGate(
      shell ? "Your session has ended" : first,
      h("p", "muted", "Run this where you use Troupe, and open the link that it prints. Each link works once."),
      h("pre", "output", "troupe web"),
    );
  } else if (!shell && status === "live") {
    shell = new Shell();
    shell.open();
  } else if (!shell) {
    showGate("Connecting…", h("p", "muted", live.trouble), h("p", "muted", "This page keeps trying."));
  }
}

if (cameByDeadLink) history.replaceState(null, "", "/");
followTheme();
store.follow();
live.statuses.listen(onStatus);
void live.connect();
