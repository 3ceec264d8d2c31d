import { expect, test } from "vitest";
import { gathered, numberText } from "./figures";

test("a scope has the sum or the peak of what it holds, and nothing for what is unknown", () => {
  const parents = new Map(Object.entries({ o0: "s1", o1: "s1", o2: "g0", o3: "s2", s1: "g0", s2: "g0" }));
  const values = Object.entries({ o0: 1, o1: 2, o2: 4, o3: null });
  const [sums, peaks] = [(a: number, b: number) => a + b, Math.max].map((how) =>
    gathered(values, parents, how),
  );
  expect([sums.get("s1"), sums.get("g0"), sums.get("s2")]).toEqual([3, 7, undefined]);
  expect([peaks.get("s1"), peaks.get("g0")]).toEqual([2, 4]);
});

test("numbers stay short", () => {
  expect([0, 30521, -2.0731, 1.234e-5, -3.4e38].map(numberText)).toEqual([
    "0",
    "30521",
    "-2.07",
    "1.2e-5",
    "-3.4e38",
  ]);
});
