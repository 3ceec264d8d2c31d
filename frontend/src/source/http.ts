/** Requests to our own server. */

import type { Problem } from "./api-types";

/** The server's own words for what went wrong; status 0 means that it did not answer. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    detail: string,
    readonly code?: string,
    readonly values: Record<string, string> = {},
  ) {
    super(detail);
  }
}

export const urlOf = (path: string): string => `${document.body.dataset.root ?? ""}${path}`;

/** The server refuses a change without it, since no other site's page can add a header. */
export const OWN_PAGE = ["X-Requested-With", "opscope"] as const;

/** Someone who was signed in when the page loaded, and no longer is, signs in and comes back here. */
function signInAgain(): void {
  const { user, role, page } = document.body.dataset;
  if (user === undefined || role === "shared" || page === "sign-in" || page === "setup") return;
  const here = globalThis.location;
  here.replace(urlOf(`/sign-in?next=${encodeURIComponent(here.pathname + here.search)}`));
}

/** The body may be a proxy's, and hold anything. */
export const errorOf = (status: number, body: Partial<Problem> | null): ApiError =>
  typeof body?.detail === "string"
    ? new ApiError(status, body.detail, body.code ?? undefined, body.values ?? undefined)
    : new ApiError(status, `HTTP ${status}`);

export function problem(status: number, body: Partial<Problem> | null): ApiError {
  if (status === 401) signInAgain();
  return errorOf(status, body);
}

export async function respond(path: string, init: RequestInit): Promise<Response> {
  // Reads go without it, so that they match what the page has preloaded.
  const headers = new Headers(init.headers);
  if (init.method) headers.set(...OWN_PAGE);
  const response = await fetch(urlOf(path), { ...init, headers }).catch((error: Error) => {
    throw init.signal?.aborted ? error : new ApiError(0, error.message);
  });
  if (!response.ok) throw problem(response.status, await response.json().catch(() => null));
  return response;
}

export async function request<T>(path: string, init: RequestInit = {}): Promise<T> {
  const response = await respond(path, init);
  if (response.status === 204) return undefined as T;
  return response.json().catch((error: Error) => {
    throw error instanceof TypeError ? new ApiError(0, error.message) : error; // the answer broke off
  });
}

const sending =
  (method: string) =>
  <T>(path: string, body: unknown, signal?: AbortSignal, more: Record<string, string> = {}): Promise<T> => {
    const headers = { "Content-Type": "application/json", ...more };
    return request(path, { method, headers, body: JSON.stringify(body), signal });
  };

export const post = sending("POST");
export const put = sending("PUT");
export const patch = sending("PATCH");
export const remove = (path: string): Promise<void> => request(path, { method: "DELETE" });
