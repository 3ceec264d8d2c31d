import fc from "fast-check";
import { expect, test } from "vitest";
import { SORTS } from "../../source/catalogue";
import { readFilter, writeFilter } from "./filter";

test("any filter survives the address bar", () => {
  const text = (minLength) => fc.string({ unit: "grapheme", minLength });
  const filters = fc.record({
    project: text(0),
    q: text(0),
    tags: fc.uniqueArray(text(1)),
    trashed: fc.boolean(),
    sort: fc.constantFrom(...SORTS),
    descending: fc.boolean(),
    page: fc.nat(10_000),
  });
  fc.assert(
    fc.property(filters, (filter) => {
      expect(readFilter(writeFilter(filter))).toEqual(filter);
    }),
    { seed: 1 },
  );
});

test("a mangled address shows the usual list", () => {
  expect(writeFilter(readFilter("?sort=colour&order=up&page=-3&tag="))).toBe("");
});
