import fc from "fast-check";
import { expect, test } from "vitest";
import { LayoutCache } from "./cache";
import { createLayoutCache, layout } from "./index";
import { faults } from "./testing/faults";
import type { LayoutBox, LayoutInput } from "./types";

const RUNS = { numRuns: 250, seed: 1 };

const length = (min: number, max: number) => fc.integer({ min: 4 * min, max: 4 * max }).map((n) => n / 4);
const pick = fc.nat(999);
const box = fc.record({ parent: pick, width: length(20, 260), height: length(16, 90), kind: fc.nat(3) });
const net = fc.record({
  source: pick,
  targets: fc.array(pick, { maxLength: 3 }),
  labelWidth: fc.oneof(fc.constant(0), length(10, 130)),
});

/** Any nesting and any wiring: cycles, self loops, empty scopes, and nets that end on open scopes. */
const graphs = fc
  .record({
    boxes: fc.array(box, { minLength: 1, maxLength: 30, size: "max" }),
    nets: fc.array(net, { maxLength: 30, size: "max" }),
    direction: fc.constantFrom("down", "right"),
  })
  .map(({ boxes, nets, direction }): LayoutInput => {
    const scopes = [-1];
    const nested = boxes.map(({ parent, width, height, kind }, index): LayoutBox => {
      const holder = scopes[parent % scopes.length];
      if (kind === 3) scopes.push(index);
      return { parent: holder, width, height, open: kind === 3 };
    });
    const wired = nets.map(({ source, targets, labelWidth }) => ({
      source: source % boxes.length,
      targets: [...new Set(targets.map((target) => target % boxes.length))],
      labelWidth,
    }));
    return { boxes: nested, nets: wired, direction };
  });

test("every picture keeps the guarantees", () => {
  fc.assert(
    fc.property(graphs, (input) => {
      expect(faults(input, layout(input))).toEqual([]);
    }),
    RUNS,
  );
}, 60_000);

test("the same input gives the same picture, whatever a cache has seen or forgotten", () => {
  const caches = [createLayoutCache(), new LayoutCache(2000)];
  fc.assert(
    fc.property(graphs, (input) => {
      const before = JSON.stringify(input);
      const expected = JSON.stringify(layout(input));
      for (const cache of [...caches, ...caches]) expect(JSON.stringify(layout(input, cache))).toBe(expected);
      expect(JSON.stringify(input)).toBe(before);
    }),
    { ...RUNS, numRuns: 80 },
  );
}, 60_000);
