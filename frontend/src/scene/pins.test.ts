import { expect, test } from "vitest";
import { pinnedBoxes } from "./pins";
import { pictureOf, RESIDUAL, repeated, sceneOf } from "./testing/models";

function carriers(scene, ...chains) {
  const comments = chains.map((chain) => ({ on: { id: chain.at(-1) }, within: chain.slice(0, -1) }));
  return pinnedBoxes(pictureOf(scene), comments).map((index) => scene.boxes[index]?.id);
}

test("a closed scope carries the comments inside it, and an open one only its own", () => {
  const chains = [["block", "a"], ["block"], ["y"]];
  expect(carriers(sceneOf(RESIDUAL), ...chains)).toEqual(["block", "block", "y"]);
  expect(carriers(sceneOf(RESIDUAL, ["block"]), ...chains)).toEqual(["a", "block", "y"]);
});

test("the members that a repeat does not show carry theirs together", () => {
  const scene = sceneOf(repeated(5), ["layers"], { members: new Map([["layers", 2]]) });
  const chains = ["m0", "m2", "m4"].map((member) => ["layers", member, "inner"]);
  expect(carriers(scene, ...chains)).toEqual(["layers before", "m2", "layers more"]);
});

test("a comment outside the focused scope has no box", () => {
  expect(carriers(sceneOf(RESIDUAL, [], { root: "block" }), ["y"], ["block", "a"])).toEqual([undefined, "a"]);
});
