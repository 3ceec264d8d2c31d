import { expect, test } from "vitest";
import type { Sizes } from "../../source/model";
import { usualSizes } from "./usual-size";

async function sizesFor(symbols: string, bound = {}, fits = (_: Sizes) => true): Promise<number[]> {
  const sizes = await usualSizes(symbols.split(" "), new Map(Object.entries(bound)), async (s) => fits(s));
  return sizes.map(([, size]) => Number(size));
}

test("an image gets sizes that a first convolution takes", async () => {
  expect(await sizesFor("batch_size num_channels height W")).toEqual([1, 3, 224, 224]);
});

test.each([
  [{}, [128, 128, 256]],
  [{ past: 10, seq: 1 }, [10, 1, 11]],
  [{ total: 20, seq: 1 }, [19, 1, 20]],
  [{ total: 20, past: 15 }, [15, 5, 20]],
  [{ total: 200 }, [72, 128, 200]],
  [{ total: 20 }, [0, 20, 20]],
])("a decoder's mask covers its past and its new tokens, given %o", async (bound, expected) => {
  expect(await sizesFor("past seq total", bound)).toEqual(expected);
});

test("lengths shrink until the model takes them", async () => {
  expect(await sizesFor("batch seq", {}, ([, [, seq]]) => seq <= 77)).toEqual([1, 64]);
});

test("a guess is tried once, and stands if none fits", async () => {
  let tries = 0;
  expect(await sizesFor("batch height", {}, () => ++tries < 0)).toEqual([1, 224]);
  expect(tries).toBe(1);
});
