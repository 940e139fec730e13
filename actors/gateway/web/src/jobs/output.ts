import { causeOf, openSocket, send, target } from "../api";
import { fill, h } from "../ui/dom";
import { card, choice } from "../ui/widgets";

type Stream = "output" | "error";
type Message =
  | { event: "output"; offset: number; next: number; text: string }
  | { event: "restart" | "end" }
  | { event: "error"; error: string };

const keptCharacters = 200_000;

// biome-ignore lint/suspicious/noControlCharactersInRegex: a terminal's colours and moves start with Escape.
const terminalCodes = /\x1b\[[0-9;?]*[A-Za-z]/g;

/** Without colours, and with only the last state of a line that a progress bar has drawn over. */
function asOnTerminal(text: string): string {
  return text.replace(terminalCodes, "").replace(/^.*\r(?=.)/gm, "");
}

/** The end of a job's output, as it grows. */
export class OutputPane {
  private readonly streams = h("div");
  private readonly text = h("pre", { class: "output", tabindex: 0, "aria-label": "Output" });
  private readonly status = h("p", "muted small");
  readonly element = card("Output", this.streams, this.text, this.status);
  private following = new AbortController();

  /** `files` has the name of each stream's file. */
  constructor(
    private readonly id: string,
    private readonly files: Record<Stream, string>,
    signal: AbortSignal,
  ) {
    signal.addEventListener("abort", () => this.following.abort());
    this.choose("output");
  }

  private choose(stream: Stream): void {
    this.following.abort();
    this.following = new AbortController();
    this.text.textContent = "";
    const options: [Stream, string][] = [
      ["output", "stdout"],
      ["error", "stderr"],
    ];
    fill(
      this.streams,
      choice("Stream", options, stream, (chosen) => this.choose(chosen)),
    );
    if (["", "/dev/null"].includes(this.files[stream])) {
      fill(this.status, "This job does not keep it. Add ", h("code", "", `${stream} = FILE`), " to the submit file.");
    } else {
      fill(this.status, "Waiting for output…");
      this.follow(stream, -keptCharacters, this.following.signal);
    }
  }

  private follow(stream: Stream, from: number, signal: AbortSignal): void {
    if (signal.aborted) return;
    const socket = openSocket("/v1/tail", { job: this.id, stream, offset: from });
    let offset = from;
    let hasEnded = false;
    let trouble = "";
    signal.onabort = () => socket.close();
    socket.onmessage = ({ data }: MessageEvent<string>) => {
      const message: Message = JSON.parse(data);
      if (message.event === "output") {
        offset = message.next;
        this.append(message.text);
        fill(this.status, "Following as it grows.");
      } else if (message.event === "restart") {
        offset = 0;
        this.text.textContent = "";
      } else if (message.event === "error") {
        trouble = message.error;
      } else {
        hasEnded = true;
        fill(this.status, this.text.textContent ? "The job has ended." : "The job wrote nothing here.");
      }
    };
    socket.onclose = async () => {
      if (hasEnded || signal.aborted) return;
      // A browser hides why an upgrade was refused, so the same is asked over HTTP.
      trouble ||= await send(target(`/v1/jobs/${this.id}/output`, { stream, length: 1 })).then(() => "", causeOf);
      if (signal.aborted) return;
      fill(this.status, trouble || "Reconnecting…");
      setTimeout(() => this.follow(stream, offset, signal), 5000);
    };
  }

  private append(more: string): void {
    const { scrollTop, clientHeight, scrollHeight } = this.text;
    const before = this.text.textContent ?? "";
    const after = asOnTerminal((before.length > 2 * keptCharacters ? before.slice(-keptCharacters) : before) + more);
    // Appending keeps what the user has selected.
    if (after.startsWith(before)) this.text.append(after.slice(before.length));
    else this.text.textContent = after;
    if (scrollTop + clientHeight >= scrollHeight - 4) this.text.scrollTop = this.text.scrollHeight;
  }
}
