import fc from "fast-check";
import { expect, test } from "vitest";
import { fitText, textWidth } from "./text";

const FONT = { size: 13, bold: false };

test("width follows the letters, the weight and the size", () => {
  expect(textWidth("WWW", FONT)).toBeGreaterThan(2 * textWidth("iii", FONT));
  expect(textWidth("Conv", { ...FONT, bold: true })).toBeGreaterThan(textWidth("Conv", FONT));
  expect(textWidth("Conv", { ...FONT, size: 26 })).toBeCloseTo(2 * textWidth("Conv", FONT));
  expect(textWidth("卷积", FONT)).toBeGreaterThanOrEqual(2 * FONT.size);
});

test("text that fits is kept, on one line", () => {
  expect(fitText("a\nb\u0000c", FONT, 200)).toBe("a b c");
});

test.each([20, 1_000_000])("a name with %d more letters loses its middle", (length) => {
  expect(fitText(`encoder${"x".repeat(length)}.11`, FONT, 120)).toMatch(/^encoderx*…x*\.11$/);
});

test("a number is shown whole or not at all", () => {
  for (let width = 20; width < 200; width++)
    for (const number of fitText("4096×batch×seq×262208", FONT, width).match(/\d+/g) ?? [])
      expect(["4096", "262208"]).toContain(number);
});

test("fitted text is never too wide, and never holds half a character", () => {
  const texts = fc.string({ unit: "binary", maxLength: 300, size: "max" });
  fc.assert(
    fc.property(texts, fc.integer({ min: 20, max: 300 }), (text, width) => {
      const line = fitText(text, FONT, width);
      expect(textWidth(line, FONT)).toBeLessThanOrEqual(width + 1e-9);
      expect(line).not.toMatch(/[\p{Cc}\p{Cs}]/u);
    }),
    { seed: 1, numRuns: 200 },
  );
});
