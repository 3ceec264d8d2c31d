import { expect, test } from "vitest";
import { op, repeated, sceneOf } from "../scene/testing/models";
import type { Box } from "../source/api-types";
import { en } from "../ui/text/en";
import { byChange, colourBy } from "./colouring";
import { THEMES } from "./theme";

const theme = THEMES.light;
const costing = (macs: number | null) => ({
  costs: { macs, params: 0, weight_bytes: 0, activation_bytes: 0 },
});
const sceneWith = (...boxes: Partial<Box>[]) =>
  sceneOf([{ id: "root", boxes: boxes.map((box, at) => op(`o${at}`, box)), edges: [] }]);

test("a cost colours from the largest box down, and leaves none plain", () => {
  const colouring = colourBy(sceneWith(...[1e6, 3e5, 10, 0].map(costing)), "macs", theme, en.scene);
  expect(colouring?.swatches.map((swatch) => theme.heat.indexOf(swatch))).toEqual([4, 3, 0, -1]);
  expect(colouring?.tags).toEqual(["1M", "300K", "10", ""]);
  expect(colouring?.key[0]).toEqual(["> 400K", theme.heat[4]]);
});

test("a partial sum is marked, and has no colour that could be too pale", () => {
  const partly = (macs: number) => ({ costs: { ...costing(macs).costs, uncounted: 2 } });
  const scene = sceneWith(partly(1e6), costing(10), partly(10), partly(0), costing(null));
  const colouring = colourBy(scene, "macs", theme, en.scene);
  const [label, unsure] = colouring?.key.at(-1) ?? [];
  expect(colouring?.tags).toEqual(["1M+", "10", "10+", "?", "?"]);
  expect(colouring?.swatches).toEqual([theme.heat[4], theme.heat[0], unsure, unsure, unsure]);
  expect(label).toBe(en.scene.partial);
});

test("the rest of a repeat shows its members' sum without flattening the scale", () => {
  const scopes = repeated(30);
  for (const member of scopes[1].boxes) Object.assign(member, costing(100));
  const scene = sceneOf(scopes, ["layers"]);
  const colouring = colourBy(scene, "macs", theme, en.scene);
  expect(colouring?.tags[scene.boxes.findIndex(({ look }) => look === "rest")]).toBe("2.9K");
  expect(colouring?.swatches[scene.boxes.findIndex(({ id }) => id === "m0")]).toBe(theme.heat[4]);
});

test("each data type has a colour of its own, and a usual one keeps it", () => {
  const keyOf = (...dtypes: string[]) =>
    new Map(colourBy(sceneWith(...dtypes.map((dtype) => ({ dtype }))), "dtype", theme, en.scene)?.key);
  const key = keyOf("int8", "float32", "float4_e2m1fn", "__proto__");
  expect(new Set(key.values()).size).toBe(4);
  expect(key.get("int8")).toBe(keyOf("int8").get("int8"));
});

test("in a comparison, only changes have colour", () => {
  const { swatches } = byChange(sceneWith({ change: "added" }, { change: "removed" }, {}), theme);
  expect(swatches.map((swatch) => swatch?.fill)).toEqual([
    theme.swatches.added.fill,
    theme.swatches.removed.fill,
    theme.surface,
  ]);
});
