import { describe, expect, test } from "vitest";
import { edge, op, pictureOf, RESIDUAL, range, repeated, sceneOf } from "./testing/models";
import { walk } from "./walk";

describe.each(["down", "right"])("going %s", (direction) => {
  function walker(scene) {
    const picture = pictureOf(scene, direction);
    return (id, step) => scene.boxes[walk(picture, picture.indexOf(id), step)]?.id;
  }

  test("forward and back follow edges through borders, to the nearest box", () => {
    const go = walker(sceneOf(RESIDUAL, ["block"]));
    expect(["x", "a", "b", "y"].map((id) => go(id, "forward"))).toEqual(["a", "b", "y", undefined]);
    expect(["y", "b", "a", "x"].map((id) => go(id, "back"))).toEqual(["b", "a", "x", undefined]);
  });

  test("a frame leads to what lies outside it", () => {
    const go = walker(sceneOf(RESIDUAL, ["block"]));
    expect([go("block", "back"), go("block", "forward")]).toEqual(["x", "y"]);
  });

  test("a repeat's hidden members are passed through", () => {
    const go = walker(sceneOf(repeated(5), ["layers"]));
    expect(go("m0", "forward")).toBe("y");
    expect(go("y", "back")).toBe("m0");
  });

  test("sideways goes to the next branch", () => {
    const boxes = ["x", "q", "k", "v"].map((id) => op(id));
    const go = walker(sceneOf([{ id: "root", boxes, edges: [edge("x", 0, [1, 2, 3])] }]));
    expect([go("k", "before"), go("k", "after"), go("v", "after")]).toEqual(["q", "v", undefined]);
  });

  test("a proxy leads to the box that it stands for", () => {
    const boxes = [op("hub"), ...range(20).map((at) => op(`n${at}`))];
    const chain = range(19).map((at) => edge(`n${at}`, at + 1, [at + 2]));
    const gathered = range(20).map((at) => edge(`t${at}`, at + 1, [21]));
    const leaves = [op("sum"), op("leaf")];
    const edges = [...chain, ...gathered, edge("h", 0, [1, 22]), edge("leaf", 22, [21])];
    const scene = sceneOf([{ id: "root", boxes: [...boxes, ...leaves], edges }]);
    expect(scene.boxes.map(({ id }) => id)).toContain("sum from leaf");
    expect(walker(scene)("leaf", "forward")).toBe("sum");
  });
});
