import { expect, test } from "vitest";
import { shapeOf } from "./shapes";

test("a shape is taken as people write it", () => {
  for (const typed of [
    "1,3,8",
    " [1, 3, 8] ",
    "1x3x8",
    "1×3×8",
    "1 3 8",
    "１，3，8",
    "torch.Size([1, 3, 8])",
  ]) {
    expect(shapeOf(typed)).toBe("1,3,8");
  }
  expect(["(None, -1, ?, 4,)", "[]"].map(shapeOf)).toEqual(["?,?,?,4", "[]"]);
});

test("anything else is no shape", () => {
  expect(["", "1,,3", "1.5", "batch,3", "-2"].map(shapeOf)).toEqual([null, null, null, null, null]);
});
