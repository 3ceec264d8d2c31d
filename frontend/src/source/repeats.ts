/** A request whose answer was lost is sent again under the same key, and the server does its work once. */

import { ApiError, post } from "./http";

const unanswered = new Map<string, string>();

/** `crypto.randomUUID` is missing on a page that came by plain HTTP. */
export const randomKey = (): string => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Kept for the tab, as an unsent comment is, so that it outlives a reload. */
function keyOf(name: string): string {
  let key = unanswered.get(name) ?? randomKey();
  try {
    key = sessionStorage.getItem(name) ?? key;
    sessionStorage.setItem(name, key);
  } catch {}
  unanswered.set(name, key);
  return key;
}

function forget(name: string): void {
  unanswered.delete(name);
  try {
    sessionStorage.removeItem(name);
  } catch {}
}

/** Equal requests share a key until one of them succeeds. */
export async function once<T>(request: unknown[], send: (key: string) => Promise<T>): Promise<T> {
  const name = `opscope.request.${JSON.stringify(request)}`;
  const answer = await send(keyOf(name));
  forget(name);
  return answer;
}

export const postOnce = <T>(path: string, body: unknown): Promise<T> =>
  once([path.split("?")[0], body], (key) => post(path, body, undefined, { "Idempotency-Key": key }));

/** For a removal: it is no failure that an earlier try, or someone else, has done it already. */
export const unlessDone =
  (code: string) =>
  (cause: unknown): void => {
    if (!(cause instanceof ApiError && cause.code === code)) throw cause;
  };
