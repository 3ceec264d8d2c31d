import { expect, test } from "vitest";
import { pictureOf, repeated, sceneOf } from "../../scene/testing/models";
import { emptiestCorner } from "./corners";

const picture = pictureOf(sceneOf(repeated(6), ["layers"]));
const { width, height } = picture.bounds;
const card = { width, height: height / 2 };
const canvas = { width: 3 * width, height: 2 * height };

test.each([
  ["the top left", { x: 0, y: 0 }, "bottom-right"],
  ["the bottom right", { x: 2 * width, y: height }, "bottom-left"],
  ["the bottom left, and out of view", { x: 0, y: 1.4 * height }, "top-left"],
])("a card avoids a picture in %s", (_, at, corner) => {
  expect(emptiestCorner(picture, canvas, { ...at, k: 1 }, card)).toBe(corner);
});
