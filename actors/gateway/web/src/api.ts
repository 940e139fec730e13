// The gateway's HTTP API, which docs/api.md describes. The session's cookie goes with every request.

export type Query = Record<string, string | number | undefined>;

/** A ClassAd. Users choose the attributes' types, so read them with `numberIn` and `textIn`. */
export type Ad = Record<string, unknown>;

export class ApiError extends Error {
  /** `status` is 0 if the gateway did not answer. `line` is of a submit file. */
  constructor(
    message: string,
    readonly status: number,
    readonly line?: number,
  ) {
    super(message);
  }
}

export function numberIn(ad: Ad, name: string): number | undefined {
  const value = ad[name];
  return typeof value === "number" ? value : undefined;
}

export function textIn(ad: Ad, name: string): string {
  const value = ad[name];
  return typeof value === "string" ? value : "";
}

export function causeOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function target(path: string, query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value === undefined ? [] : [[name, String(value)]]));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

export function encodePath(path: string): string {
  return path.split("/").map(encodeURIComponent).join("/");
}

/** Throws an ApiError unless the answer is a success. */
export async function send(path: string, options: RequestInit = {}): Promise<Response> {
  const response = await fetch(path, options).catch(() => {
    throw new ApiError("The node does not answer.", 0);
  });
  if (response.ok) return response;
  const refusal: { error?: string; line?: number } = await response.json().catch(() => ({}));
  throw new ApiError(refusal.error ?? `The node answered ${response.status}.`, response.status, refusal.line);
}

export async function get<Reply>(path: string, query?: Query): Promise<Reply> {
  return (await send(target(path, query))).json();
}

export async function post<Reply>(
  path: string,
  body: object = {},
  headers: Record<string, string> = {},
): Promise<Reply> {
  return (await send(path, { method: "POST", body: JSON.stringify(body), headers })).json();
}

export function openSocket(path: string, query: Query): WebSocket {
  return new WebSocket(location.origin.replace(/^http/, "ws") + target(path, query));
}
