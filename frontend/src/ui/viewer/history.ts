/** Writes the address bar no faster than browsers allow: past their limit, they ignore the call or throw. */

const GAP_MS = 400;
/** So many writes in a row go through at once, and then one in each gap. */
const BURST = 10;

let freeAt = -Infinity;
let waiting: { search: string; timer: ReturnType<typeof setTimeout> } | null = null;

function write(how: "pushState" | "replaceState", search: string): void {
  const now = performance.now();
  freeAt = Math.min(Math.max(freeAt, now - (BURST - 1) * GAP_MS), now) + GAP_MS;
  history[how](null, "", location.pathname + search);
}

export function dropWaitingAddress(): void {
  clearTimeout(waiting?.timer);
  waiting = null;
}

/** Call this before reading `location`, which may lag behind the view. */
export function flushAddress(): void {
  const search = waiting?.search;
  dropWaitingAddress();
  if (search !== undefined) write("replaceState", search);
}

export function replaceAddress(search: string): void {
  dropWaitingAddress();
  if (search === location.search) return;
  const wait = freeAt - performance.now();
  if (wait > 0) waiting = { search, timer: setTimeout(flushAddress, wait) };
  else write("replaceState", search);
}

export function pushAddress(search: string): void {
  if (search === (waiting?.search ?? location.search)) return;
  flushAddress();
  write("pushState", search);
}

/** The view as it stands: the address after the `?`. */
export function currentQuery(): string {
  flushAddress();
  return location.search.slice(1);
}
