import { expect, test } from "vitest";
import { formulaText } from "./formula";

test.each([
  ["4608*batch*seq*seq + 10616832*batch*seq", "4.61K·batch·seq² + 10.6M·batch·seq"],
  ["n*n*n + 528*min(n, 512)", "n³ + 528·min(n, 512)"],
  ["s*s1 + as*s + s10000", "s·s1 + as·s + s10000"],
  ["a//n*n", "a//n·n"],
])("%s", (formula, expected) => {
  expect(formulaText(formula).replaceAll("\u200b", "")).toBe(expected);
});
