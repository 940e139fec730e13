import { ApiError, causeOf } from "../api";
import type { Page } from "../page";
import { Draft, type Verdict } from "../submit/draft";
import { type Dropped, droppedFiles, isSubmitFile } from "../submit/dropped";
import { Editor } from "../submit/editor";
import { fill, h } from "../ui/dom";
import { bytes, counted } from "../ui/format";
import { icon } from "../ui/icons";
import { toast } from "../ui/overlays";
import { button, card, heading, iconButton, notice } from "../ui/widgets";

const example = `executable = /bin/echo
transfer_executable = false
arguments = Hello from job $(Process)
output = hello.$(Process).txt
batch_name = hello
queue 3
`;

const draft = new Draft();

class SubmitForm {
  private readonly editor = new Editor();
  private readonly verdict = h("div", { class: "stack", role: "status" });
  private readonly inputs = h("ul", "files");
  private readonly picker = h("input", { type: "file", multiple: true, hidden: true });
  private readonly send = button("Submit", () => this.submit(), "primary");
  private readonly offer = button("Start from an example", () => this.setText(example), "quiet");
  private readonly dropZone = h(
    "div",
    "drop-zone",
    icon("submit"),
    h("p", "muted", "Drop the submit file, the program, and input files or folders"),
    button("Choose files", () => this.picker.click()),
    this.picker,
  );
  private checkTimer = 0;
  /** Counts changes, so that the verdict on an older text is not shown. */
  private version = 0;

  constructor(private readonly page: Page) {
    page.show(
      heading("Submit", "The jobs start among the files that you add, and their results come back there", this.send),
      h(
        "div",
        "columns",
        card("Submit file", this.offer, this.editor.element, this.verdict),
        card("Input files", "", this.dropZone, this.inputs),
      ),
    );
    this.editor.input.addEventListener("input", () => this.changed());
    this.editor.input.addEventListener("keydown", (event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) this.send.click();
    });
    this.picker.addEventListener("change", () => {
      void this.add([...(this.picker.files ?? [])].map((file) => [file.name, file]));
      this.picker.value = "";
    });
    for (const name of ["dragover", "dragleave", "drop"] as const) {
      document.addEventListener(name, (event) => this.onDrag(event), { signal: page.signal });
    }
    page.signal.addEventListener("abort", () => clearTimeout(this.checkTimer));
  }

  setText(text: string): void {
    this.editor.setText(text);
    this.changed();
  }

  private onDrag(event: DragEvent): void {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    this.dropZone.classList.toggle("active", event.type === "dragover");
    if (event.type !== "drop") return;
    droppedFiles(event.dataTransfer).then(
      (files) => this.add(files),
      (error) => this.showError(error),
    );
  }

  /** The first submit file goes into the editor, and all else is input. */
  private async add(files: Dropped[]): Promise<void> {
    let text: string | undefined;
    for (const [path, file] of files) {
      if (text === undefined && (await isSubmitFile([path, file]))) text = await file.text();
      else draft.inputs.set(path, file);
    }
    this.setText(text ?? draft.text);
  }

  private changed(): void {
    draft.text = this.editor.input.value;
    const isBlank = draft.text.trim() === "";
    this.version++;
    this.send.disabled = isBlank;
    this.offer.hidden = !isBlank;
    this.showInputs();
    clearTimeout(this.checkTimer);
    if (isBlank) this.showVerdict(undefined);
    else this.checkTimer = setTimeout(() => this.check(), 600);
  }

  private async check(): Promise<void> {
    const { version } = this;
    try {
      const verdict = await draft.check(() => this.showInputs());
      if (version === this.version) this.showVerdict(verdict);
    } catch (error) {
      if (version === this.version) this.showError(error);
    }
  }

  private async submit(): Promise<void> {
    clearTimeout(this.checkTimer);
    this.version++;
    this.send.disabled = true;
    fill(this.verdict, notice("running", "Submitting…"));
    try {
      const { cluster, count } = await draft.submit(() => this.showInputs());
      toast("done", `Submitted ${counted(count, "job")}`);
      if (!this.page.signal.aborted) location.hash = `#/jobs/${cluster}`;
    } catch (error) {
      this.showError(error);
      this.send.disabled = false;
    }
  }

  private showVerdict(verdict: Verdict | undefined): void {
    this.editor.markLine(undefined);
    fill(
      this.verdict,
      verdict && notice("done", `Ready to submit ${counted(verdict.count, "job")}`),
      verdict?.warnings?.map((warning) => notice("held", "Warning", warning)),
    );
  }

  private showError(error: unknown): void {
    const line = error instanceof ApiError ? error.line : undefined;
    const cause = h("p", "", causeOf(error).replace(/^submit file, line \d+: /, ""));
    const jump = line !== undefined && button("Go to the line", () => this.editor.selectLine(line));
    this.editor.markLine(line);
    fill(this.verdict, notice("failed", line ? `Line ${line}` : "This cannot be submitted", cause, jump));
  }

  private showInputs(): void {
    const rows = [...draft.inputs].map(([path, file]) => {
      const leaveOut = () => {
        draft.inputs.delete(path);
        this.changed();
      };
      const size = h("span", "muted", bytes(file.size), draft.isUploaded(path) && " · sent");
      return h(
        "li",
        "spread",
        h("span", "clipped", path),
        h("span", "row", size, iconButton("close", `Leave out ${path}`, leaveOut)),
      );
    });
    fill(this.inputs, rows);
  }
}

export function submitPage(page: Page): void {
  new SubmitForm(page).setText(draft.text);
}
