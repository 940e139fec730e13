import { fill, h } from "../ui/dom";

/** A text area with numbered lines, of which one can be marked as wrong. */
export class Editor {
  readonly input = h("textarea", {
    "aria-label": "Submit file",
    placeholder: "Paste a submit file here",
    spellcheck: "false",
    autocapitalize: "off",
    wrap: "off",
  });
  private readonly numbers = h("pre", "numbers");
  private readonly mark = h("div", { class: "mark", hidden: true });
  private readonly backdrop = h("div", { class: "backdrop", "aria-hidden": "true" }, this.mark, this.numbers);
  readonly element = h("div", "editor", this.backdrop, this.input);

  constructor() {
    this.input.addEventListener("input", () => this.number());
    this.input.addEventListener("scroll", () => {
      this.backdrop.style.top = `${-this.input.scrollTop}px`;
    });
  }

  setText(text: string): void {
    this.input.value = text;
    this.number();
  }

  markLine(line: number | undefined): void {
    this.mark.hidden = line === undefined;
    this.mark.style.setProperty("--line-number", String(line ?? 0));
    this.input.setAttribute("aria-invalid", String(line !== undefined));
  }

  selectLine(line: number): void {
    const lines = this.input.value.split("\n");
    const start = lines.slice(0, line - 1).reduce((sum, text) => sum + text.length + 1, 0);
    this.input.focus();
    this.input.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
    this.input.scrollTop = this.mark.offsetTop - this.input.clientHeight / 2;
  }

  private number(): void {
    fill(
      this.numbers,
      this.input.value
        .split("\n")
        .map((_, index) => index + 1)
        .join("\n"),
    );
  }
}
