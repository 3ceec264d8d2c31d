import { expect, test } from "vitest";
import { layout } from "../index";
import { countCrossings } from "./crossings";
import { faults } from "./faults";
import { graph, operator, scope } from "./graphs";

test.each([
  ["boxes 0 and 1 overlap", ({ rects }) => Object.assign(rects[0], { x: rects[1].x, y: rects[1].y })],
  ["box 2 leaves its scope", ({ rects }) => Object.assign(rects[2], { x: 900 })],
  ["net 0 misses box 2", ({ rects }) => Object.assign(rects[2], { y: rects[2].y + 1 })],
  ["net 0 does not start at its source", ({ rects }) => Object.assign(rects[0], { y: rects[0].y - 1 })],
  ["net 0 crosses box 3", ({ rects }) => Object.assign(rects[3], { x: rects[0].x, y: rects[0].y + 30 })],
  ["net 0 reaches the wrong boxes", ({ segments }) => segments.pop()],
  ["net 0 has 1 labels", ({ labels }) => labels.push({ net: 0, x: 0, y: 0, width: 1, height: 1 })],
])("a spoiled picture is caught: %s", (fault, spoil) => {
  const input = graph([operator(), scope(), operator(1), operator()], [[0, 2]]);
  const picture = layout(input);
  expect(faults(input, picture)).toEqual([]);
  spoil(picture);
  expect(faults(input, picture)).toContain(fault);
});

const line = (net, text) => ({ net, points: text.split(" ").map((point) => point.split(",").map(Number)) });

test.each([
  ["an X", [line(0, "0,0 9,9"), line(1, "9,0 0,9")], 1, 1],
  ["an X with a bend in each line where they meet", [line(0, "0,0 4,4 8,8"), line(1, "8,0 4,4 0,8")], 1, 1],
  ["parallel lines", [line(0, "0,0 0,9"), line(1, "1,0 1,9")], 0, 0],
  ["branches of one net", [line(0, "0,0 9,9"), line(0, "9,0 0,9")], 0, 0],
  ["a line over a trunk", [line(0, "5,0 5,8 0,9"), line(0, "5,0 5,8 9,9"), line(1, "0,4 9,4")], 1, 2],
  ["a trunk that is cut up differently", [line(0, "5,0 5,6"), line(0, "5,0 5,9"), line(1, "0,4 9,4")], 1, 2],
])("crossings of %s", (_, lines, drawn, pairs) => {
  expect(countCrossings(lines)).toEqual({ drawn, pairs });
});
