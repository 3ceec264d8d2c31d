/** Requests to our own server. */

/** The server's own words for what went wrong; status 0 means that it did not answer. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }
}

export const urlOf = (path: string): string => `${document.body.dataset.root ?? ""}${path}`;

export function problem(status: number, body: { detail?: unknown } | null): ApiError {
  return new ApiError(status, typeof body?.detail === "string" ? body.detail : `HTTP ${status}`);
}

export async function respond(path: string, init: RequestInit): Promise<Response> {
  const response = await fetch(urlOf(path), init).catch((error: Error) => {
    throw init.signal?.aborted ? error : new ApiError(0, error.message);
  });
  if (!response.ok) throw problem(response.status, await response.json().catch(() => null));
  return response;
}

export async function request<T>(path: string, init: RequestInit = {}): Promise<T> {
  const response = await respond(path, init);
  return (response.status === 204 ? undefined : await response.json()) as T;
}

export function post<T>(path: string, body: unknown, signal?: AbortSignal): Promise<T> {
  const headers = { "Content-Type": "application/json" };
  return request(path, { method: "POST", headers, body: JSON.stringify(body), signal });
}
