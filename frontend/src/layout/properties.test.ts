import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { LayoutCache } from "./cache";
import { createLayoutCache, layout } from "./index";
import { faults } from "./testing/faults";
import { fans, folded, networks, tangles, uNets } from "./testing/graphs";

// A longer search: LAYOUT_RUNS=5000 LAYOUT_SEED=2 npx vitest run src/layout/properties
const numRuns = Number(process.env.LAYOUT_RUNS ?? 150);
const seed = Number(process.env.LAYOUT_SEED ?? 1);

describe.each([
  { name: "tangles", graphs: tangles, share: 1 },
  { name: "networks", graphs: networks, share: 0.6 },
  { name: "fans", graphs: fans, share: 0.2 },
  { name: "U-Nets", graphs: uNets, share: 0.6 },
  { name: "folded", graphs: folded, share: 0.6 },
])("$name", ({ graphs, share }) => {
  test("every picture keeps the guarantees", () => {
    fc.assert(
      fc.property(graphs, (input) => {
        expect(faults(input, layout(input))).toEqual([]);
      }),
      { seed, numRuns: Math.ceil(share * numRuns) },
    );
  });

  test("the same input gives the same picture, whatever a cache has seen or forgotten", () => {
    const caches = [createLayoutCache(), new LayoutCache(2000)];
    fc.assert(
      fc.property(graphs, (input) => {
        const before = JSON.stringify(input);
        const expected = JSON.stringify(layout(input));
        for (const cache of [...caches, ...caches])
          expect(JSON.stringify(layout(input, cache))).toBe(expected);
        expect(JSON.stringify(input)).toBe(before);
      }),
      { seed, numRuns: Math.ceil((share * numRuns) / 5) },
    );
  });
});

test("without a cycle, a flat graph's edges all run with the flow", () => {
  fc.assert(
    fc.property(networks, (nested) => {
      const input = { ...nested, boxes: nested.boxes.map((box) => ({ ...box, parent: -1, open: false })) };
      const { rects, segments } = layout(input);
      const [along, size] = input.direction === "down" ? ["y", "height"] : ["x", "width"];
      expect(segments.filter(({ backward }) => backward)).toEqual([]);
      for (const { source, targets } of input.nets) {
        const end = rects[source][along] + rects[source][size];
        expect(targets.filter((target) => rects[target][along] <= end)).toEqual([]);
      }
    }),
    { seed, numRuns: Math.ceil(numRuns / 5) },
  );
});
