import { expect, test } from "vitest";
import { differingParts } from "./differing";

test("texts part between words, around what differs", () => {
  expect(differingParts("/a/layers.10/MatMul", "/a/layers.11/MatMul")).toEqual([
    ["/a/layers.", "10", "/MatMul"],
    ["/a/layers.", "11", "/MatMul"],
  ]);
});

test("what is both start and end of the shorter text counts once", () => {
  expect(differingParts("[1]", "[1, 1]")).toEqual([
    ["[1", "", "]"],
    ["[1", ", 1", "]"],
  ]);
});
