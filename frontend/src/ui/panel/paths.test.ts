import { expect, test } from "vitest";
import { textWidth } from "../../scene/text";
import { moduleLeftOut, tellingPath } from "./paths";

const FONT = { size: 11, bold: false };

test.each([
  ["a/b/c", "a/b/d", "a/b/c"],
  ["a_long_encoder/a_long_group/attention_1", "a_long_encoder/a_long_group/attention_2", "…/attention_1"],
  ["net/layer.3/a_very_long_block/self", "net/layer.4/a_very_long_block/self", "…/layer.3/…/self"],
])("%s beside %s reads %s", (path, other, expected) => {
  expect(tellingPath(path.split("/"), [other.split("/")], FONT, 120)).toBe(expected);
});

test("one level that is too long loses its middle", () => {
  const text = tellingPath([`${"long".repeat(50)}_7`], [], FONT, 120);
  expect(text).toMatch(/^long.*…\w*_7$/);
  expect(textWidth(text, FONT)).toBeLessThanOrEqual(120);
});

test("names the module of a hit only if its path does not", () => {
  expect(moduleLeftOut("/layers.0/mlp/up_proj/MatMul", "layers.0/mlp")).toBe("up_proj");
  expect(moduleLeftOut("/layers.0/self_attn/MatMul", "layers.0/self_attn/scores")).toBe("");
  expect(moduleLeftOut("MatMul", "")).toBe("");
});
