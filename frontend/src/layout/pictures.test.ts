import { describe, expect, test, vi } from "vitest";
import { createLayoutCache, layout } from "./index";
import { Rows } from "./rows";
import { countCrossings, linesOf } from "./testing/crossings";
import { faults } from "./testing/faults";
import { graph, operator, scope } from "./testing/graphs";

const centres = ({ rects }) => rects.map(({ x, width }) => x + width / 2);
const crossings = (picture) => countCrossings(linesOf(picture)).drawn;
const range = (length) => [...Array(length).keys()];
const chain = (length) => range(length - 1).map((box) => [box, box + 1]);
/** "0>1,2 1>2" */
const wires = (text) => text.split(" ").map((wire) => wire.split(/[>,]/).map(Number));

function checked(input) {
  const picture = layout(input);
  expect(faults(input, picture)).toEqual([]);
  return picture;
}

describe("shapes", () => {
  test("nothing gives an empty picture", () => {
    expect(layout(graph(0, []))).toMatchObject({ rects: [], segments: [], labels: [] });
  });

  test("a residual block's main path is straight", () => {
    expect(new Set(centres(checked(graph(5, wires("0>1,3 1>2 2>3 3>4"))))).size).toBe(1);
  });

  test("equal branches are symmetric", () => {
    const [fork, left, right, join] = centres(checked(graph(4, wires("0>1,2 1>3 2>3"))));
    expect([fork, join]).toEqual([(left + right) / 2, (left + right) / 2]);
  });

  test("branches of unequal length start side by side", () => {
    const { rects } = checked(graph(8, wires("0>1,2,3,4 1>7 2>7 3>7 4>5 5>6 6>7")));
    expect(new Set(rects.slice(1, 5).map(({ y }) => y)).size).toBe(1);
  });

  test("the branch that holds most operators is the straight one", () => {
    const boxes = [operator(), operator(), { ...operator(), weight: 40 }, operator()];
    const [fork, , heavy, join] = centres(checked(graph(boxes, wires("0>1,2 1>3 2>3"))));
    expect([fork, join]).toEqual([heavy, heavy]);
  });

  test("a tensor with many readers leaves its source once", () => {
    const { segments } = checked(graph(12, [[11, ...range(11)], ...chain(11)]));
    expect(segments.filter(({ net, parent }) => net === 0 && parent < 0)).toHaveLength(1);
  });

  test("a cycle is cut at the edge that returns to its entry", () => {
    const { segments } = checked(graph(5, wires("0>1 1>2 2>3,4 3>1")));
    expect(new Set(segments.filter(({ backward }) => backward).map(({ net }) => net))).toEqual(new Set([3]));
  });

  test.each(["down", "right"])("a self loop returns to its box, going %s", (direction) => {
    expect(checked(graph(1, [[0, 0]], direction)).segments.at(-1)).toMatchObject({
      target: 0,
      backward: true,
    });
  });

  test("a hundred alike boxes form a grid", () => {
    const { rects } = checked(graph(101, [range(101)]));
    expect(new Set(rects.slice(1).map(({ y }) => y)).size).toBe(10);
  });

  test("two nets that enter a scope side by side run straight into their reader", () => {
    const { segments } = checked(graph([operator(), operator(), scope(), operator(2)], wires("0>3 1>3")));
    const arrivals = segments.filter(({ target }) => target === 3);
    expect(arrivals.map(({ points }) => new Set(points.filter((_, at) => at % 2 === 0)).size)).toEqual([
      1, 1,
    ]);
  });
});

describe("crossings", () => {
  test("a tree has none, however its boxes are numbered", () => {
    const number = (node) => (node * 17) % 31;
    const forks = range(15).map((node) => [node, 2 * node + 1, 2 * node + 2].map(number));
    expect(crossings(checked(graph(31, forks)))).toBe(0);
  });

  test("two sources that both feed two readers have one", () => {
    expect(crossings(checked(graph(4, wires("0>2,3 1>2,3"))))).toBe(1);
  });

  test("a scope's ports follow the order outside it", () => {
    const boxes = [...range(5).map(() => operator()), scope(), operator(5), operator(5), operator(5)];
    expect(crossings(checked(graph(boxes, wires("0>2,3 1>3,4 2>7 3>6 4>8"))))).toBe(0);
  });
});

describe("a wide title", () => {
  const titled = (title) => graph([operator(), { ...scope(), ...title }, operator(1)], [[0, 2]]);

  test("stays whole if it has no tail, and the net enters after it", () => {
    const { rects } = checked(titled({ width: 240 }));
    expect(rects[1].tailShift).toBeUndefined();
    expect(centres({ rects })[2]).toBeGreaterThan(rects[1].x + 240);
  });

  test("lets the net in before its tail, which centres the content", () => {
    const picture = checked(titled({ width: 240, tailWidth: 120 }));
    expect(picture.rects[1]).toMatchObject({ width: 252, tailShift: 12 });
    expect(new Set(centres(picture)).size).toBe(1);
  });
});

describe("size", () => {
  test("a chain of 20,000 is one line", () => {
    const picture = layout(graph(20_000, chain(20_000)));
    expect(new Set(centres(picture)).size).toBe(1);
    expect(picture.segments.filter(({ target }) => target >= 0)).toHaveLength(19_999);
  });

  test("a ring of 20,000 has one edge back", () => {
    const { segments } = layout(graph(20_000, [...chain(20_000), [19_999, 0]]));
    expect(segments.filter(({ backward }) => backward).map(({ target }) => target)).toEqual([0]);
  });

  test("a net reaches through 12,000 nested scopes", () => {
    const boxes = [...range(12_000).map((box) => scope(box - 1)), operator(11_999), operator()];
    const { segments } = layout(graph(boxes, [[12_001, 12_000]]));
    expect(segments.at(-1).target).toBe(12_000);
  });

  test("a hopeless tangle gets a few sweeps, and a nearly clean picture many", () => {
    const sweeps = (size, reaches) => {
      const sweep = vi.spyOn(Rows.prototype, "sweep");
      const nets = range(size).map((box) => [
        box,
        ...new Set(range(reaches).map((far) => size + ((box * 7 + far * far * 3 + far) % size))),
      ]);
      checked(graph(2 * size, nets));
      const count = sweep.mock.calls.length;
      sweep.mockRestore();
      return count;
    };
    expect(sweeps(15, 8)).toBeLessThan(8);
    expect(sweeps(5, 3)).toBeGreaterThan(40);
  });

  test("equal layers are solved once", () => {
    const solved = (layers) => {
      const starts = range(layers).map((layer) => 3 * layer);
      const boxes = starts.flatMap((at) => [scope(), operator(at), operator(at)]);
      const between = starts.slice(1).map((at) => [at - 1, at + 1, at + 2]);
      const cache = createLayoutCache();
      layout(graph(boxes, [...starts.map((at) => [at + 1, at + 2]), ...between]), cache);
      return cache.solved;
    };
    expect(solved(200)).toBe(solved(4));
  });
});

test.each([
  ["a closed parent", graph([operator(), operator(0)], []), "parent of box 1"],
  ["a later parent", graph([operator(1), scope()], []), "parent of box 0"],
  ["a missing target", graph(1, [[0, 1]]), "Net 0"],
])("%s is refused", (_, input, message) => {
  expect(() => layout(input)).toThrow(message);
});
