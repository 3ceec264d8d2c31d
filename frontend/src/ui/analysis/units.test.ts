import { expect, test } from "vitest";
import { valueText } from "./units";

test.each([
  [1553, "ms", "1.55 s"],
  [1867, "µs", "1.87 ms"],
  [2.5e9, "ns", "2.5 s"],
  [0.00041, "s", "410 µs"],
  [999.7, "ms", "1 s"],
  [-1553, "ms", "-1.55 s"],
  [7200, "s", "7200 s"],
  [0, "ms", "0 ms"],
  [1553, "MB", "1.55 GB"],
  [1553, "KB", "1.55 MB"],
  [1536, "MiB", "1.5 GiB"],
  [786432, "B", "768 KiB"],
  [1553, "", "1.55K"],
  [12.345, "%", "12.3 %"],
])("%d %s is %s", (value, unit, text) => {
  expect(valueText(value, unit)).toBe(text);
});
