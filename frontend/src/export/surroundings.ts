/**
 * In an exported page, the build puts these in place of the globals of the same names.
 *
 * Such a page starts on the view that it was exported with. It may be in a notebook's frame, which
 * has no address of its own, and what it stored would show up in every other page opened from disk.
 */

const { address = "", theme } = document.body.dataset;
const isFramed = self !== top;

let search = globalThis.location.search || (address && `?${address}`);

function record(how: "pushState" | "replaceState", url: string): void {
  search = url;
  if (!isFramed) globalThis.history[how](null, "", url || globalThis.location.pathname);
}

if (search) record("replaceState", search);
addEventListener("popstate", () => {
  search = globalThis.location.search;
});

export const location = {
  pathname: "",
  get search(): string {
    return search;
  },
};

export const history = {
  pushState: (_state: null, _unused: string, url: string): void => record("pushState", url),
  replaceState: (_state: null, _unused: string, url: string): void => record("replaceState", url),
};

const preferences = new Map([
  ["opscope.guide", JSON.stringify(Number.MAX_SAFE_INTEGER)],
  ["opscope.theme", JSON.stringify(theme ?? null)],
]);

export const localStorage = {
  getItem: (key: string): string | null => preferences.get(key) ?? null,
  setItem: (key: string, value: string): void => void preferences.set(key, value),
  removeItem: (key: string): void => void preferences.delete(key),
};
