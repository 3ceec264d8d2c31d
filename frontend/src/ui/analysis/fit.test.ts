import { expect, test } from "vitest";
import type { MemoryView } from "../../source/api-types";
import { atPrecision, verdict } from "./fit";

const MEMORY: MemoryView = {
  weight_bytes: 2000,
  constant_bytes: 10,
  kv_cache_bytes: 400,
  kv_cache_bits: 16,
  peak_activation_bytes: 90,
  total_bytes: 2500,
  unsized: 0,
  kv_cache_unsized: 0,
  steps: 0,
  curve: [],
  peak_tensors: [],
};

test("a precision changes its own part and the total", () => {
  expect(atPrecision(MEMORY, 1000, { weights: 0, cache: 0 })).toEqual(MEMORY);
  expect(atPrecision(MEMORY, 1000, { weights: 4, cache: 8 })).toMatchObject({
    weight_bytes: 500,
    kv_cache_bytes: 200,
    total_bytes: 800,
  });
});

test("only a whole estimate is said to fit", () => {
  expect(verdict(MEMORY, false, 2500)).toEqual(["fits", 0]);
  expect(verdict(MEMORY, true, 2600)).toEqual(["mayFit", 100]);
  expect(verdict({ ...MEMORY, kv_cache_bytes: null, total_bytes: null }, false, 2600)).toEqual([
    "mayFit",
    590,
  ]);
  expect(verdict(MEMORY, false, 2450)).toEqual(["inPieces", 50]);
  expect(verdict(MEMORY, true, 2000)).toEqual(["tooLarge", 500]);
});
