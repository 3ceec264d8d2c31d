import { expect, test } from "vitest";
import { usualSize } from "./usual-size";

test("an image gets sizes that a first convolution takes", () => {
  expect(["batch_size", "num_channels", "height", "W"].map(usualSize)).toEqual([1, 3, 224, 224]);
  expect(usualSize("sequence_length")).toBe(128);
});
