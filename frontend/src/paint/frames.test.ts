import { expect, test } from "vitest";
import { pictureOf, RESIDUAL, sceneOf } from "../scene/testing/models";
import { paint } from "./paint";
import { THEMES } from "./theme";

const overlap = (a, b) =>
  a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

test("a title that is pinned to the top of the view covers no box", () => {
  const picture = pictureOf(sceneOf(RESIDUAL, ["block"]));
  const [frame, boxes] = [picture.rectOf("block"), ["a", "b"].map((id) => picture.rectOf(id))];
  const tags = [];
  const ignore = () => {};
  const rect = (area, radius) => radius === 4 && tags.push(area);
  const surface = { opacity: ignore, curves: ignore, lines: ignore, text: ignore, rect };
  for (let y = frame.y + 20; y < frame.y + frame.height; y += 3) {
    const area = { x: boxes[0].x, y, width: 500, height: 500 };
    paint(surface, picture, { theme: THEMES.light, area, scale: 1 });
  }
  expect(tags.length).toBeGreaterThan(0);
  expect(tags.filter((tag) => boxes.some((box) => overlap(tag, box)))).toEqual([]);
});

test("a pinned title finds a place while the boxes are still on their way", () => {
  const picture = pictureOf(sceneOf(RESIDUAL, ["block"]));
  const box = picture.rectOf("a");
  const area = { x: box.x, y: box.y + 2, width: 500, height: 500 };
  const rects = picture.layout.rects.map((rect) => (rect === box ? { ...box, x: box.x - box.width } : rect));
  const boxesIn = picture.boxesIn;
  let looks = 0;
  picture.boxesIn = (place) => {
    if (++looks > 100) throw new Error("It goes round in circles.");
    return boxesIn(place);
  };
  const titles = [];
  const ignore = () => {};
  const text = (title) => titles.push(title);
  const surface = { opacity: ignore, curves: ignore, lines: ignore, rect: ignore, text };
  const motion = { rects, opacities: rects.map(() => 1), edgeOpacity: 1 };
  paint(surface, picture, { theme: THEMES.light, area, scale: 1, motion });
  expect(looks).toBeGreaterThan(0);
  expect(titles).toContain("block");
});

test("a title that has left the view sideways is pinned too", () => {
  const picture = pictureOf(sceneOf(RESIDUAL, ["block"]), "right");
  const area = { ...picture.bounds, x: picture.rectOf("b").x };
  const titles = [];
  const ignore = () => {};
  const text = (title, x) => title === "block" && titles.push(x);
  paint({ opacity: ignore, curves: ignore, lines: ignore, rect: ignore, text }, picture, {
    theme: THEMES.light,
    area,
    scale: 1,
  });
  expect(titles).toHaveLength(1);
  expect(titles[0]).toBeGreaterThan(area.x);
});
