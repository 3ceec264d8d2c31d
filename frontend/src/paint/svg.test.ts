import { expect, test } from "vitest";
import { edge, group, LEAVES, op, pictureOf, RESIDUAL, sceneOf, tensor } from "../scene/testing/models";
import { toSvg } from "./svg";
import { THEMES } from "./theme";

const svgOf = (scene, theme = THEMES.light) => toSvg(pictureOf(scene), theme);
const texts = (svg) =>
  [...svg.matchAll(/<text[^>]*>([^<]*)<\/text>/g)].map(([, text]) =>
    text.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code)),
  );

/** The name stands in every place that a model's own text can reach, 11 in all. */
function namedEverywhere(name) {
  const typed = { tensor: tensor("t", { shape: [name] }) };
  const boxes = [
    op("in", { kind: "input", name, tensor: tensor("t", { dtype: name }) }),
    group("open", { name, detail: `${name}.` }),
    group("closed", { name, detail: `${name}.` }),
  ];
  const rows = [{ id: "w", slot: name, shape: null, preview: name }];
  return sceneOf(
    [
      { id: "root", boxes, edges: [edge("t", 0, [1], typed), edge("u", 1, [2])] },
      {
        id: "open",
        boxes: [op("a", { op: name, detail: name, rows })],
        edges: [edge("t", null, [0], typed), edge("u", 0, [], LEAVES)],
      },
    ],
    ["open"],
  );
}

test("names are real text, on the theme's background", () => {
  const svg = svgOf(sceneOf(RESIDUAL, ["block"]), THEMES.dark);
  expect(texts(svg)).toEqual(expect.arrayContaining(["x", "block", "a", "b", "y", "Relu"]));
  expect(svg).toContain(`fill="${THEMES.dark.canvas}"`);
  expect(svg).not.toMatch(/NaN|undefined|Infinity/);
});

test("an empty scene is still a document", () => {
  expect(svgOf(sceneOf([]))).toMatch(/^<svg [^>]*width="\d+"[^>]*>.*<\/svg>\n$/s);
});

test.each(["<script>", "</text><a>", '" onload="', "&lt;&", "]]><!--"])("the name %s stays text", (name) => {
  const svg = svgOf(namedEverywhere(name));
  expect(texts(svg).filter((text) => text.includes(name))).toHaveLength(11);
  expect(new Set(svg.match(/<[^\s>]*/g))).toEqual(
    new Set(["<svg", "<rect", "<path", "<text", "</text", "</svg"]),
  );
  expect(svg).not.toMatch(/&(?!#\d+;)| onload="/);
});

test("characters that XML forbids are left out", () => {
  const svg = svgOf(namedEverywhere("a\u0000\u001b\ud800\uffffb"));
  expect(svg.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/u);
});
