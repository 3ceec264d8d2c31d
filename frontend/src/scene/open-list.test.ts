import fc from "fast-check";
import { expect, test } from "vitest";
import { readOpenList, writeOpenList } from "./open-list";
import { byId, group, op, range } from "./testing/models";
import { shownBoxes, viewOf } from "./view";

/** Box `n` lies in `parents[n]`, or at the top if that is -1. */
function tree(parents, calls = []) {
  const boxOf = (n) => (calls[n] ? op(`s${n}`, { openable: true }) : group(`s${n}`));
  const scopeOf = (id, at) => {
    const children = range(parents.length).filter((n) => parents[n] === at);
    return { id, boxes: [op(`in ${id}`), ...children.map(boxOf)], edges: [] };
  };
  return byId([scopeOf("root", -1), ...parents.map((_, n) => scopeOf(`s${n}`, n))]);
}

function opened(list, scopes) {
  const { starred, decide } = readOpenList(list);
  const found = [{ id: "root", starred }];
  for (const { id, starred } of found) {
    for (const box of scopes.get(id).boxes) {
      const choice = decide(box, starred);
      if (choice.open) found.push({ id: box.id, ...choice });
    }
  }
  return found.slice(1).map(({ id }) => id);
}

test.each([
  ["", ""],
  ["s0 s1", "s0 s1"],
  ["s0 s1 s2 s3 s4 s5 s6", "*"],
  ["s0 s1 s2 s3 s4", "s0*"],
  ["s0 s1 s2 s3 s5 s6", "* !s4"],
  ["s1", ""],
])("open scopes %j are written %j", (open, list) => {
  expect(writeOpenList(viewOf("root", open.split(" ")), tree([-1, 0, 0, 0, 0, -1, -1])).join(" ")).toBe(list);
});

test("a star opens no call", () => {
  expect(opened(["*"], tree([-1, -1], [false, true]))).toEqual(["s0"]);
});

test("reading a list opens what was open when it was written", () => {
  const often = fc.nat(4).map((n) => n > 0);
  const box = fc.record({ parent: fc.nat(), open: often, scope: often });
  fc.assert(
    fc.property(fc.array(box, { maxLength: 25, size: "max" }), (boxes) => {
      const scopes = tree(
        boxes.map(({ parent }, n) => (parent % (n + 1)) - 1),
        boxes.map(({ scope }) => !scope),
      );
      const view = viewOf(
        "root",
        boxes.flatMap(({ open }, n) => (open ? `s${n}` : [])),
      );
      const shown = shownBoxes(view, scopes, "root").flatMap(({ id }) => (view.open.has(id) ? id : []));
      const list = writeOpenList(view, scopes);
      expect(opened(list, scopes)).toEqual(shown);
      expect(list.length).toBeLessThanOrEqual(shown.length);
    }),
    { seed: 1, numRuns: 200 },
  );
});
