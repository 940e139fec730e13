// What surrounds every page: the navigation, the connection's state and the keys.

import { causeOf, post } from "./api";
import { live } from "./live";
import { openPage, type Section, sections } from "./routes";
import { fill, h } from "./ui/dom";
import { icon } from "./ui/icons";
import { ask, toast, toasts } from "./ui/overlays";
import { switchTheme } from "./ui/theme";
import { button, facts, iconButton, notice } from "./ui/widgets";

function showKeys(): void {
  const keys = facts([
    [`1 to ${sections.length}`, sections.map((section) => section.title).join(", ")],
    ["/", "Go to the filter"],
    ["↑ ↓ Home End", "Move through the table of jobs"],
    ["Enter", "Open the job"],
    ["Ctrl Enter", "Submit"],
    ["?", "Show these keys"],
  ]);
  void ask("Keys", keys);
}

function onKey(event: KeyboardEvent): void {
  const isTyping = event.target instanceof Element && event.target.closest("input, textarea, dialog");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const section = sections[Number(event.key) - 1];
  if (section) location.hash = `#/${section.name}`;
  else if (event.key === "?") showKeys();
  else if (event.key === "/") document.querySelector<HTMLElement>("input[type=search]")?.focus();
  else return;
  event.preventDefault();
}

function signOut(): void {
  post("/v1/sign-out").then(
    () => location.reload(),
    (error) => toast("failed", causeOf(error)),
  );
}

export class Shell {
  private readonly main = h("main", { tabindex: -1 });
  private readonly navigation = h("nav", { "aria-label": "Pages" });
  private readonly connection = h("div", "connection");
  private readonly banner = h("div", { class: "banner", role: "status" });
  private readonly lifetime = new AbortController();
  private visit = new AbortController();

  open(): void {
    const { signal } = this.lifetime;
    const brand = h("a", { class: "brand", href: "#/" }, h("img", { src: "/icon.svg", alt: "" }), "Troupe");
    const tools = h(
      "div",
      "tools",
      iconButton("theme", "Switch between light and dark", switchTheme),
      iconButton("keys", "Keys", showKeys),
      iconButton("leave", "Sign out", signOut),
    );
    document.body.replaceChildren(
      button("Skip to the page", () => this.main.focus(), "skip"),
      h("aside", "sidebar", brand, this.navigation, this.connection, tools),
      h("div", "content", this.banner, this.main),
      toasts,
    );
    document.addEventListener("keydown", onKey, { signal });
    window.addEventListener("hashchange", () => this.navigate(), { signal });
    live.statuses.listen(() => this.showConnection(), signal);
    this.showConnection();
    this.showNavigation(openPage(this.main, this.visit.signal));
  }

  close(): void {
    this.visit.abort();
    this.lifetime.abort();
  }

  private navigate(): void {
    this.visit.abort();
    this.visit = new AbortController();
    this.showNavigation(openPage(this.main, this.visit.signal));
    this.main.focus({ preventScroll: true });
    window.scrollTo(0, 0);
  }

  private showNavigation(current: Section | undefined): void {
    const links = sections.map((section) =>
      h(
        "a",
        { href: `#/${section.name}`, "aria-current": section === current && "page" },
        icon(section.name),
        section.title,
      ),
    );
    fill(this.navigation, links);
  }

  private showConnection(): void {
    const isLive = live.status === "live";
    fill(
      this.connection,
      h("div", "legend", h("span", isLive ? "done" : "held", isLive ? "Live" : "Reconnecting")),
      h("div", "who clipped", live.node.user),
      h("div", { class: "who clipped", title: live.node.name }, live.node.personal ? "Personal pool" : live.node.name),
    );
    const advice = live.node.personal && [
      " If it has restarted, ",
      h("code", "", "troupe web"),
      " prints its new address.",
    ];
    fill(
      this.banner,
      !isLive &&
        notice(
          "held",
          "Reconnecting…",
          h("p", "", "The node does not answer, so this page may be out of date.", advice),
        ),
    );
  }
}
