import { expect, test } from "vitest";
import { formulaText } from "./formula";

test.each([
  ["4608*batch*seq*seq + 10616832*batch*seq", "batch·seq·(4.61K·seq + 10.6M)"],
  ["512*batch*past + 512*batch*sequence", "512·batch·(past + sequence)"],
  ["n*n*m + n*n", "n²·(m + 1)"],
  ["2*n + 2*m - 2", "2·n + 2·m - 2"],
  ["a*b//2 + a*c", "a·b//2 + a·c"],
  ["n*n*n + 528*min(n, 512)", "n³ + 528·min(n, 512)"],
  ["s*s1 + as*s + s10000", "s·s1 + as·s + s10000"],
  ["a//n*n", "a//n·n"],
])("%s", (formula, expected) => {
  expect(formulaText(formula).replaceAll("\u200b", "")).toBe(expected);
});
