import { afterEach, beforeEach, expect, test, vi } from "vitest";

let address: typeof import("./history");
let writes: string[];

beforeEach(async () => {
  vi.useFakeTimers();
  vi.resetModules();
  writes = [];
  const location = { pathname: "", search: "" };
  const record = (how: string) => (_state: null, _unused: string, search: string) => {
    location.search = search;
    writes.push(`${how} ${search}`);
  };
  vi.stubGlobal("location", location);
  vi.stubGlobal("history", { pushState: record("push"), replaceState: record("replace") });
  address = await import("./history");
});

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

function holdKey(times: number): void {
  for (let at = 1; at <= times; at++) {
    vi.advanceTimersByTime(30);
    address.replaceAddress(`?node=o${at}`);
  }
}

test("a few steps are written at once", () => {
  holdKey(5);
  expect(writes).toHaveLength(5);
});

test("a key held for 30 seconds makes under 100 writes, and the last step is one of them", () => {
  holdKey(1000);
  vi.runAllTimers();
  expect(writes.length).toBeLessThan(100);
  expect(writes.at(-1)).toBe("replace ?node=o1000");
});

test("a step that waits is written before the next stop of the Back button", () => {
  holdKey(20);
  address.pushAddress("?open=*");
  vi.runAllTimers();
  expect(writes.slice(-2)).toEqual(["replace ?node=o20", "push ?open=*"]);
});

test("a step that waits is in the query, unless it was dropped", () => {
  holdKey(20);
  expect(address.currentQuery()).toBe("node=o20");
  address.replaceAddress("?node=dropped");
  address.dropWaitingAddress();
  vi.runAllTimers();
  expect(address.currentQuery()).toBe("node=o20");
});
