import { expect, test } from "vitest";
import type { Box, ScopeView, Tensor } from "../source/api-types";
import { en } from "../ui/text/en";
import { buildScene } from "./build";
import { LABEL } from "./content";
import { refill } from "./refill";
import { byId, edge, op, pictureOf, tensor } from "./testing/models";
import { textWidth } from "./text";
import { viewOf } from "./view";

function sceneWith(type: Partial<Tensor>, awaitsShapes: boolean, last: Box = op("b")) {
  const root: ScopeView = {
    id: "root",
    boxes: [op("a"), last],
    edges: [edge("t", 0, [1], { tensor: tensor("t", type) })],
  };
  return buildScene(viewOf("root"), byId([root]), { words: en.scene, proxies: true, awaitsShapes });
}

const before = pictureOf(sceneWith({}, true));

test("a shape that arrives later fills the room kept for it, and no box moves", () => {
  const after = refill(before, sceneWith({ shape: [8, 64, 7, 7] }, false), en.scene);
  expect(after?.scene.nets[0].label).toBe("8×64×7×7");
  expect(after?.layout.rects).toEqual(before.layout.rects);
  expect(after?.layout.labels).toHaveLength(1);
});

test("a shape that is too long is cut to the room, which stays kept for the next answer", () => {
  const first = refill(before, sceneWith({ shape: [1] }, false), en.scene) ?? before;
  const label =
    refill(first, sceneWith({ shape: Array(20).fill(1024) }, false), en.scene)?.scene.nets[0].label ?? "";
  expect(label).toContain("1024");
  expect(textWidth(label, LABEL)).toBeLessThanOrEqual(before.layout.labels[0].width);
});

test("text never outgrows its box", () => {
  const grown = op("b", { detail: "a much longer second name" });
  expect(refill(before, sceneWith({}, false, grown), en.scene)?.scene.boxes[1].note).toBe("b");
});

test("other boxes need a layout of their own", () => {
  expect(refill(before, sceneWith({}, false, op("c")), en.scene)).toBeNull();
});
