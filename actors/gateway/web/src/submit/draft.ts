// A submit file and its inputs on their way to the node. It outlasts a visit to the page.

import { ApiError, encodePath, post, send } from "../api";

export interface Verdict {
  cluster?: number;
  count: number;
  warnings?: string[];
}

function randomKey(): string {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

export class Draft {
  text = "";
  /** By their paths in the spool. */
  readonly inputs = new Map<string, File>();
  private readonly uploaded = new Map<string, File>();
  private spool: string | undefined;
  private key = randomKey();
  private keyedText = "";
  private turn: Promise<unknown> = Promise.resolve();

  isUploaded(path: string): boolean {
    return this.uploaded.get(path) === this.inputs.get(path);
  }

  /** `uploaded` is called after each file. */
  check(uploaded: () => void): Promise<Verdict> {
    return this.inTurn(async () => {
      const spool = await this.upload(uploaded);
      return post<Verdict>("/v1/submissions", { text: this.text, spool, dry_run: true });
    });
  }

  /** Sending the same draft again after a lost answer queues nothing twice. */
  submit(uploaded: () => void): Promise<Verdict> {
    return this.inTurn(async () => {
      const spool = await this.upload(uploaded);
      if (this.keyedText !== this.text) this.key = randomKey();
      this.keyedText = this.text;
      const verdict = await post<Verdict>(
        "/v1/submissions",
        { text: this.text, spool },
        { "Idempotency-Key": this.key },
      );
      // The spool now belongs to those jobs.
      this.forgetSpool();
      this.text = "";
      this.inputs.clear();
      return verdict;
    });
  }

  private inTurn(task: () => Promise<Verdict>): Promise<Verdict> {
    const done = this.turn.then(task).catch((error: unknown) => {
      // The node removes a spool that has lain unused.
      if (!(error instanceof ApiError && error.status === 404)) throw error;
      this.forgetSpool();
      return task();
    });
    this.turn = done.catch(() => undefined);
    return done;
  }

  private forgetSpool(): void {
    this.spool = undefined;
    this.uploaded.clear();
    this.key = randomKey();
  }

  /** Makes the spool hold the inputs and nothing else, and returns its name. */
  private async upload(uploaded: () => void): Promise<string> {
    if ([...this.uploaded.keys()].some((path) => !this.inputs.has(path))) {
      const outdated = this.spool;
      this.forgetSpool();
      await send(`/v1/spools/${outdated}`, { method: "DELETE" });
    }
    this.spool ??= (await post<{ spool: string }>("/v1/spools")).spool;
    for (const [path, file] of this.inputs) {
      if (this.isUploaded(path)) continue;
      await send(`/v1/spools/${this.spool}/files/${encodePath(path)}`, { method: "PUT", body: file });
      this.uploaded.set(path, file);
      uploaded();
    }
    return this.spool;
  }
}
