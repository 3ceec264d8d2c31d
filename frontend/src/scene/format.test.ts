import { expect, test } from "vitest";
import { en } from "../ui/text/en";
import { bytesText, countText, grouped, lastSegment, shapeText, shortType, typeText } from "./format";
import { tensor } from "./testing/models";

test.each([
  [null, ""],
  [[], "scalar"],
  [[0, 3], "0×3"],
  [["batch", null, "2*n + 1"], "batch×?×(2*n + 1)"],
])("the shape %j reads %j", (shape, text) => {
  expect(shapeText(shape, en.scene)).toBe(text);
});

test.each([
  [{ shape: [2, 3] }, "float32 2×3"],
  [{ dtype: null, shape: [2] }, "2"],
  [{ dtype: null }, ""],
  [{ container: "sequence<float32>", shape: [2] }, "sequence<float32>"],
])("the type %j reads %j", (type, text) => {
  expect(typeText(tensor("t", type), en.scene)).toBe(text);
});

test.each([
  [0, "0"],
  [999, "999"],
  [1000, "1K"],
  [22_713_216, "22.7M"],
  [999_999, "1M"],
  [7e9, "7B"],
  [5e15, "5000T"],
])("the count %d reads %s", (count, text) => {
  expect(countText(count)).toBe(text);
});

test.each([
  [0, "0 B"],
  [1000, "1000 B"],
  [1024, "1 KiB"],
  [1536, "1.5 KiB"],
  [2 ** 30, "1 GiB"],
])("%d bytes read %s", (bytes, text) => {
  expect(bytesText(bytes)).toBe(text);
});

test.each([
  ["/encoder/layer.0/Add", "Add"],
  ["scope/", "scope"],
  ["/", "/"],
  ["", ""],
])("%j ends in %j", (name, end) => {
  expect(lastSegment(name)).toBe(end);
});

test.each([0, 999, 1000, -1234, 22565376, 1434451968000])(
  "%j has commas as in English and Chinese",
  (count) => {
    expect([grouped(count), grouped(count)]).toEqual(["en", "zh"].map((each) => count.toLocaleString(each)));
  },
);

test("an operator is titled by its short type, if the server gives one", () => {
  expect(shortType({ op: "torch.ops.aten.add_.Tensor", short_op: "add_" })).toBe("add_");
  expect(shortType({ op: "Conv" })).toBe("Conv");
});
