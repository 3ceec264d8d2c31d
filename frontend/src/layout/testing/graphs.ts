/** Inputs for tests: random ones, and a short way to write one down. */

import fc from "fast-check";
import type { Direction, LayoutBox, LayoutInput, LayoutNet } from "../types";

const length = (min: number, max: number) => fc.integer({ min: 4 * min, max: 4 * max }).map((n) => n / 4);
const pick = fc.nat(999);
const direction = fc.constantFrom<Direction>("down", "right");
/** Control edges have no label. */
const labelWidth = fc.oneof(fc.constant(0), length(10, 130));
const anyBox = fc.record({
  parent: pick,
  width: length(20, 260),
  height: length(16, 90),
  kind: fc.nat(3),
  tailShare: fc.constantFrom(0, 0.25, 0.5),
  weight: fc.nat(50),
});
type AnyBox = typeof anyBox extends fc.Arbitrary<infer Value> ? Value : never;

function sized({ width, height, kind, tailShare, weight }: AnyBox, parent: number): LayoutBox {
  return { parent, width, height, open: kind === 3, tailWidth: tailShare * width, weight };
}

/** Any nesting and any wiring: cycles, self loops, empty scopes, and nets that end on open scopes. */
export const tangles = fc
  .record({
    boxes: fc.array(anyBox, { minLength: 1, maxLength: 30, size: "max" }),
    nets: fc.array(fc.record({ source: pick, targets: fc.array(pick, { maxLength: 3 }), labelWidth }), {
      maxLength: 30,
      size: "max",
    }),
    direction,
  })
  .map(({ boxes, nets, direction }): LayoutInput => {
    const scopes = [-1];
    const nested = boxes.map((box, index) => {
      const parent = scopes[box.parent % scopes.length];
      if (box.kind === 3) scopes.push(index);
      return sized(box, parent);
    });
    const wired = nets.map(({ source, targets, labelWidth }) => ({
      source: source % boxes.length,
      targets: [...new Set(targets.map((target) => target % boxes.length))],
      labelWidth,
    }));
    return { boxes: nested, nets: wired, direction };
  });

/** As models are: no cycle, scopes that hold runs of operators, and each operator reading recent ones. */
export const networks = fc
  .record({
    steps: fc.array(
      fc.record({ box: anyBox, reads: fc.array(fc.nat(5), { minLength: 1, maxLength: 2 }), labelWidth }),
      { minLength: 2, maxLength: 50, size: "max" },
    ),
    maskEvery: fc.integer({ min: 2, max: 30 }),
    direction,
  })
  .map(({ steps, maskEvery, direction }): LayoutInput => {
    const boxes: LayoutBox[] = [];
    const nets: LayoutNet[] = [];
    const path = [-1];
    for (const { box, reads, labelWidth } of steps) {
      if (box.kind === 2 && path.length > 1) path.pop();
      const index = boxes.push(sized(box, path[path.length - 1])) - 1;
      if (box.kind === 3) {
        path.push(index);
        continue;
      }
      const read = reads.map((back) => nets.at(-1 - back));
      for (const net of new Set(index % maskEvery ? read : [...read, nets[0]])) net?.targets.push(index);
      nets.push({ source: index, targets: [], labelWidth });
    }
    return { boxes, nets, direction };
  });

/** One source, many alike branches and perhaps a join: enough of them to be wrapped into rows. */
export const fans = fc
  .record({
    branches: fc.array(anyBox, { minLength: 10, maxLength: 40, size: "max" }),
    joined: fc.boolean(),
    labelWidth,
    direction,
  })
  .map(({ branches, joined, labelWidth, direction }): LayoutInput => {
    const targets = branches.map((_, at) => at + 2);
    const joins = joined ? targets.map((source) => ({ source, targets: [1], labelWidth })) : [];
    const boxes = [operator(), operator(), ...branches.map((box) => sized(box, -1))];
    return { boxes, nets: [{ source: 0, targets, labelWidth }, ...joins], direction };
  });

/** Blocks with skips nested round a foot, and at random stray nets, open blocks and a scope round it all. */
export const uNets = fc
  .record({
    blocks: fc.array(fc.record({ box: anyBox, labelWidth, skipLabel: labelWidth }), {
      minLength: 7,
      maxLength: 16,
      size: "max",
    }),
    strays: fc.array(fc.record({ ends: fc.uniqueArray(pick, { maxLength: 5 }), labelWidth }), {
      maxLength: 3,
    }),
    opened: fc.nat(24),
    framed: fc.boolean(),
    direction,
  })
  .map(({ blocks, strays, opened, framed, direction }): LayoutInput => {
    const count = blocks.length;
    const boxes = [framed ? scope() : operator()];
    for (const [at, { box }] of blocks.entries()) {
      const parent = framed && at > 0 && at < count - 1 ? 0 : -1;
      boxes.push({ ...sized(box, parent), open: at === opened, weight: 2 + box.weight });
    }
    const nets = blocks.slice(1).flatMap(({ box, labelWidth, skipLabel }, at): LayoutNet[] => {
      const [source, facing] = [at + 1, count - at];
      if (facing < source + 2) return [{ source, targets: [source + 1], labelWidth }];
      if (box.kind < 2) return [{ source, targets: [facing, source + 1], labelWidth }];
      return [
        { source, targets: [source + 1], labelWidth },
        { source, targets: [facing], labelWidth: skipLabel },
      ];
    });
    for (const { ends, labelWidth } of strays) {
      const [source, ...targets] = [...new Set(ends.map((end) => 1 + (end % count)))].sort((a, b) => a - b);
      if (targets.length) nets.push({ source, targets, labelWidth });
    }
    return { boxes, nets, direction };
  });

/** Any of the others, folded to a room or before boxes picked at random. */
export const folded = fc
  .tuple(
    fc.oneof(networks, tangles, uNets),
    fc.oneof(
      fc.record({
        width: length(300, 4000),
        height: length(300, 4000),
        ample: fc.constant(1.3),
        scrolls: fc.boolean(),
      }),
      fc.array(pick, { maxLength: 12, size: "max" }),
    ),
  )
  .map(
    ([input, folds]): LayoutInput => ({
      ...input,
      folds: Array.isArray(folds) ? folds.map((box) => box % input.boxes.length) : folds,
    }),
  );

export function operator(parent = -1): LayoutBox {
  return { parent, width: 80, height: 26, open: false };
}

export function scope(parent = -1): LayoutBox {
  return { parent, width: 60, height: 28, open: true };
}

/** Each wire is a source and then its targets. */
export function graph(
  boxes: LayoutBox[] | number,
  wires: number[][],
  direction: Direction = "down",
): LayoutInput {
  return {
    boxes: typeof boxes === "number" ? Array.from({ length: boxes }, () => operator()) : boxes,
    nets: wires.map(([source, ...targets]) => ({ source, targets, labelWidth: 0 })),
    direction,
  };
}
