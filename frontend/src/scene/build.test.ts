import { describe, expect, test } from "vitest";
import { edge, group, LEAVES, op, RESIDUAL, repeated, sceneOf, wiring } from "./testing/models";

const outline = ({ boxes }) => boxes.map(({ id, look, parent }) => `${id} ${look} ${parent}`);

test("a closed scope is one box", () => {
  expect(outline(sceneOf(RESIDUAL))).toEqual(["x op -1", "block scope -1", "y op -1"]);
});

test("an open scope is a frame, and its children come after it", () => {
  const scene = sceneOf(RESIDUAL, ["block"]);
  expect(outline(scene)).toEqual(["x op -1", "block frame -1", "y op -1", "a op 1", "b op 1"]);
  expect(scene.boxes.map(({ depth }) => depth)).toEqual([0, 0, 0, 1, 1]);
});

test("a scope that has not arrived, or is empty, stays closed", () => {
  for (const inner of [[], [{ id: "block", boxes: [], edges: [] }]]) {
    expect(sceneOf([RESIDUAL[0], ...inner], ["block"])).toEqual(sceneOf(RESIDUAL));
  }
});

test("a root that has not arrived gives an empty scene", () => {
  expect(sceneOf([])).toEqual({ boxes: [], nets: [] });
});

describe("an open repeat", () => {
  const at = (member) => sceneOf(repeated(5), ["layers"], { members: new Map([["layers", member]]) });

  test("shows one member, and gathers those before and after it", () => {
    const { boxes } = at(2);
    expect(boxes[2].stepper).toEqual({ index: 2, count: 5 });
    expect(boxes.slice(4)).toMatchObject([
      { look: "rest", title: "2 before", standsFor: ["m0", "m1"], stepsTo: 1 },
      { id: "m2" },
      { look: "rest", title: "2 more", standsFor: ["m3", "m4"], stepsTo: 3 },
    ]);
  });

  test("keeps the edges that only hidden members have, but not those between them", () => {
    expect(wiring(at(2))).toEqual([
      "layers before>m2",
      "layers more>y",
      "m2>layers more",
      "mask>m2",
      "x>layers before",
    ]);
  });

  test("shows its last member in place of one past the end", () => {
    expect(at(99)).toEqual(at(4));
  });

  test("keeps its title's width from member to member", () => {
    expect(at(0).boxes[2].width).toBe(at(4).boxes[2].width);
  });

  test("shows every member when it is unrolled", () => {
    const { boxes } = sceneOf(repeated(3), ["layers"], { unrolled: new Set(["layers"]) });
    expect(boxes[2].stepper).toEqual({ index: null, count: 3 });
    expect(boxes.slice(4).map(({ id }) => id)).toEqual(["m0", "m1", "m2"]);
  });

  test("of parallel members gathers all the others in one box", () => {
    const heads = group("heads", { origin: "repeat", members: 3, parallel: true });
    const scopes = [
      { id: "root", boxes: [op("x"), heads], edges: [edge("x", 0, [1])] },
      { id: "heads", boxes: [op("q"), op("k"), op("v")], edges: [edge("x", null, [0, 1, 2], LEAVES)] },
    ];
    const scene = sceneOf(scopes, ["heads"], { members: new Map([["heads", 1]]) });
    expect(scene.boxes.slice(2)).toMatchObject([{ id: "k" }, { standsFor: ["q", "v"], stepsTo: 2 }]);
    expect(wiring(scene)).toEqual(["x>heads more,k"]);
  });
});

test("weights are rows that make their operator taller", () => {
  const rows = [
    { id: "w", slot: "W", shape: [64, 3] },
    { id: "b", slot: "B", shape: [], preview: "0.5" },
  ];
  const boxes = [op("plain"), op("conv", { rows, more_rows: 4 })];
  const [plain, conv] = sceneOf([{ id: "root", boxes, edges: [] }]).boxes;
  expect(conv.rows.map(({ value }) => value)).toEqual(["64×3", "= 0.5", "4 more"]);
  expect(conv.height).toBeGreaterThan(plain.height);
});
