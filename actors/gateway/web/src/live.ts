// The connection to the node's events, which comes back by itself.

import { ApiError, causeOf, get, openSocket } from "./api";

export interface NodeFacts {
  name: string;
  roles: string;
  personal: boolean;
  user: string;
  seq: number;
}

export interface JobEvent {
  seq: number;
  time: number;
  job: string;
  owner: string;
  event: string;
  exit_code?: number;
  signal?: number;
  reason?: string;
}

export type Status = "connecting" | "live" | "reconnecting" | "signed out";

/** Calls its listeners, each until its signal aborts. */
export class Channel<Message> {
  private readonly listeners = new Set<(message: Message) => void>();

  listen(listener: (message: Message) => void, signal?: AbortSignal): void {
    this.listeners.add(listener);
    signal?.addEventListener("abort", () => this.listeners.delete(listener));
  }

  emit(message: Message): void {
    for (const listener of [...this.listeners]) listener(message);
  }
}

const longestPauseMs = 8000;

class Connection {
  node: NodeFacts = { name: "", roles: "", personal: false, user: "", seq: 0 };
  status: Status = "connecting";
  /** Why it is not live. */
  trouble = "";
  readonly events = new Channel<JobEvent>();
  /** Events may have been missed before each "live", so whoever keeps state reads it anew. */
  readonly statuses = new Channel<Status>();
  private pauseMs = 250;

  get hasQueue(): boolean {
    return this.node.roles.includes("SCHEDD");
  }

  async connect(): Promise<void> {
    try {
      this.node = await get<NodeFacts>("/v1/node");
    } catch (error) {
      this.noteFailure(error);
      this.retry(causeOf(error));
      return;
    }
    if (this.hasQueue) {
      this.follow();
      return;
    }
    // A node without a queue has no events, and only asking shows that it is there.
    this.report("live");
    setTimeout(() => this.connect(), longestPauseMs);
  }

  /** The events' connection notices the end of a session late, if the queue is quiet. */
  noteFailure(error: unknown): void {
    if (error instanceof ApiError && error.status === 401) this.report("signed out");
  }

  private follow(): void {
    const socket = openSocket("/v1/events", { after: this.node.seq });
    socket.onopen = () => {
      this.pauseMs = 250;
      this.report("live");
    };
    socket.onmessage = ({ data }: MessageEvent<string>) => {
      const message: JobEvent = JSON.parse(data);
      if (message.seq) this.events.emit(message);
    };
    socket.onclose = () => this.retry("The connection to the node was lost.");
  }

  private retry(trouble: string): void {
    if (this.status === "signed out") return;
    this.trouble = trouble;
    this.report("reconnecting");
    setTimeout(() => this.connect(), this.pauseMs);
    this.pauseMs = Math.min(this.pauseMs * 2, longestPauseMs);
  }

  private report(status: Status): void {
    if (status === this.status) return;
    this.status = status;
    this.statuses.emit(status);
  }
}

export const live = new Connection();
