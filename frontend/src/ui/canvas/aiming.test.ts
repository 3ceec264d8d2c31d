import { expect, test } from "vitest";
import { buttonsOf } from "../../scene/hit";
import { pictureOf, repeated, sceneOf } from "../../scene/testing/models";
import { cameraMove } from "./aiming";
import { onScreen } from "./framing";

test("a pressed button stays in place when the layout moves it along its title", () => {
  const [before, after] = [0, 42].map((tailShift) => {
    const picture = pictureOf(sceneOf(repeated(6), ["layers"]));
    Object.assign(picture.rectOf("layers"), { tailShift });
    return picture;
  });
  const next = (picture) =>
    new Map(buttonsOf(picture.scene.boxes[picture.indexOf("layers")], picture.rectOf("layers"))).get("next");
  const camera = { pose: { x: -90, y: 5, k: 2 }, size: { width: 900, height: 600 }, untouched: false };
  const [, end] = cameraMove(before, after, { to: "hold", id: "layers", button: "next" }, null, camera);
  expect(onScreen(next(after), end)).toEqual(onScreen(next(before), camera.pose));
});
