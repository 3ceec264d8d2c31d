import { expect, test } from "vitest";
import { usualSize } from "./usual-size";

test("an image gets sizes that a first convolution takes", () => {
  expect(["batch_size", "num_channels", "height", "W"].map(usualSize)).toEqual([1, 3, 224, 224]);
});

test("a decoder's mask covers its past and its new tokens", () => {
  expect(usualSize("total_sequence_length")).toBe(
    usualSize("past_sequence_length") + usualSize("sequence_length"),
  );
});
