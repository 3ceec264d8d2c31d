import { describe, expect, test } from "vitest";
import { layout } from "./index";
import { countCrossings, linesOf } from "./testing/crossings";
import { faults } from "./testing/faults";
import { graph, operator, scope } from "./testing/graphs";

const range = (length) => [...Array(length).keys()];
const chain = (length) => range(length - 1).map((box) => [box, box + 1]);
const middle = ({ x, y, width, height }) => [x + width / 2, y + height / 2];
const columns = ({ rects }) => new Set(rects.map((rect) => middle(rect)[0])).size;
const SCREEN = { width: 1000, height: 600, ample: 1.3, scrolls: true };

function checked(input) {
  const picture = layout(input);
  expect(faults(input, picture)).toEqual([]);
  return picture;
}

describe("a long chain", () => {
  test.each(["down", "right"])("folds until it fits, with no crossing, going %s", (direction) => {
    const input = graph(36, chain(36), direction);
    const [plain, folded] = [layout(input), checked({ ...input, folds: SCREEN })];
    expect(Math.max(plain.width / SCREEN.width, plain.height / SCREEN.height)).toBeGreaterThan(2);
    expect(Math.max(folded.width / SCREEN.width, folded.height / SCREEN.height)).toBeLessThanOrEqual(1);
    expect(countCrossings(linesOf(folded)).drawn).toBe(0);
  });

  test.each([6, 390])("of %i boxes stays one column: it fits, or never could", (length) => {
    expect(layout({ ...graph(length, chain(length)), folds: SCREEN }).folds).toEqual([]);
  });

  test("folds inside a scope that is too long itself", () => {
    const boxes = [scope(), ...range(30).map(() => operator(0))];
    const { rects } = checked({ ...graph(boxes, chain(31).slice(1)), folds: SCREEN });
    expect(rects[0].height).toBeLessThanOrEqual(SCREEN.height);
  });

  test("folds between residual blocks, where one net crosses", () => {
    const wires = range(10).flatMap((block) => {
      const at = 3 * block;
      return [[at, at + 1, at + 3], ...[1, 2].map((step) => [at + step, at + step + 1])];
    });
    const { folds } = checked({ ...graph(31, wires), folds: { ...SCREEN, height: 1000 } });
    expect(folds.length).toBeGreaterThan(0);
    expect(folds.filter((box) => box % 3 !== 1)).toEqual([]);
  });

  test("folds in the same places when given an earlier picture's folds", () => {
    const input = graph(36, chain(36));
    const first = layout({ ...input, folds: SCREEN });
    expect(layout({ ...input, folds: first.folds })).toEqual(first);
    expect(columns(first)).toBe(first.folds.length + 1);
  });

  test.each(["down", "right"])("sets a short last column under a wide head, going %s", (direction) => {
    const inputs = range(7).map((input) => [10 + input, 1]);
    const input = graph(17, [...chain(10), ...inputs], direction);
    const [plain, folded] = [layout(input), checked({ ...input, folds: [7] })];
    const [across, along] = direction === "down" ? ["width", "height"] : ["height", "width"];
    expect(folded[across]).toBe(plain[across]);
    expect(folded[along]).toBeLessThan(plain[along]);
    expect(countCrossings(linesOf(folded)).drawn).toBe(0);
  });

  test("takes an input to the column that reads it", () => {
    const { rects } = checked({ ...graph(7, [...chain(6), [6, 3]]), folds: [3] });
    expect(rects[6].x).toBeGreaterThan(rects[2].x + rects[2].width);
    expect(rects[6].y + rects[6].height).toBeLessThan(rects[3].y);
  });
});

describe("nested skips", () => {
  const blocks = (count, weight = 5) => range(count).map(() => ({ ...operator(), weight }));
  const SKIPS = [1, 2, 3].map((box) => [box, 8 - box]);

  test("bend into a U whose levels face each other across straight lines", () => {
    const picture = checked(graph(blocks(9), [...chain(9), ...SKIPS]));
    const at = picture.rects.map(middle);
    for (const [index, [down, up]] of SKIPS.entries()) {
      expect(at[up][1]).toBe(at[down][1]);
      expect(at[up][0]).toBeGreaterThan(at[down][0]);
      const { points } = picture.segments.find(({ net }) => net === 8 + index);
      expect(new Set(points.filter((_, place) => place % 2))).toEqual(new Set([at[down][1]]));
    }
    expect(Math.max(...at.map(([, y]) => y))).toBe(at[4][1]);
    expect(countCrossings(linesOf(picture)).drawn).toBe(0);
  });

  test.each([
    ["between plain operators", blocks(9, 1), SKIPS],
    ["that follow one another", blocks(9), [1, 3, 5].map((box) => [box, box + 2])],
    ["into an open scope", blocks(9).with(6, { ...scope(), weight: 5 }), SKIPS],
  ])("%s make none", (_, boxes, skips) => {
    const ys = checked(graph(boxes, [...chain(9), ...skips])).rects.map(({ y }) => y);
    expect(ys).toEqual(ys.toSorted((a, b) => a - b));
  });
});

test("an unframed scope takes no room, and gets the rectangle round its children", () => {
  const boxes = [operator(), { ...scope(), unframed: true }, operator(1), operator(1)];
  const wires = [0, 2].map((source, at) => [source, at + 2]);
  const { rects, segments, height } = layout(graph(boxes, wires));
  const plain = layout(graph(3, chain(3)));
  expect([rects.toSpliced(1, 1), height]).toEqual([plain.rects, plain.height]);
  expect(segments.map(({ target }) => target)).toEqual([2, 3]);
  expect(rects[1].y).toBeLessThan(rects[2].y);
  expect(rects[1].y + rects[1].height).toBeGreaterThan(rects[3].y + rects[3].height);
});
