import { expect, test } from "vitest";
import { HEADER, ROW } from "./content";
import { buttonsOf, hitAt } from "./hit";
import { edge, op, pictureOf, RESIDUAL, repeated, sceneOf, tensor } from "./testing/models";

const middle = ({ x, y, width, height }) => ({ x: x + width / 2, y: y + height / 2 });
const residual = pictureOf(sceneOf(RESIDUAL, ["block"]));

test("an operator wins over the frame around it", () => {
  expect(hitAt(residual, middle(residual.rectOf("a")), 4)).toEqual({ box: residual.indexOf("a") });
});

test("a frame's empty inside is the frame, and outside the picture is nothing", () => {
  const { x, y, height } = residual.rectOf("block");
  expect(hitAt(residual, { x: x + 2, y: y + height - 2 }, 4)).toEqual({ box: residual.indexOf("block") });
  expect(hitAt(residual, { x: -50, y: -50 }, 4)).toBeNull();
});

test("an edge inside a frame is hit within reach only", () => {
  const a = residual.rectOf("a");
  const beside = { x: middle(a).x + 3, y: a.y + a.height + 4 };
  const net = residual.scene.nets.findIndex(({ source }) => source === residual.indexOf("a"));
  expect(hitAt(residual, beside, 4)).toEqual({ net });
  expect(hitAt(residual, beside, 2)).toEqual({ box: residual.indexOf("block") });
});

test.each([
  [[], ["toggle", "previous", "next", "unroll"]],
  [["layers"], ["toggle", "unroll"]],
])("with %j unrolled, a repeat's buttons are hit where they are drawn", (unrolled, names) => {
  for (const direction of ["down", "right"]) {
    const picture = pictureOf(sceneOf(repeated(4), ["layers"], { unrolled: new Set(unrolled) }), direction);
    const box = picture.indexOf("layers");
    const hits = buttonsOf(picture.scene.boxes[box], picture.rectOf("layers")).map(([, area]) =>
      hitAt(picture, middle(area), 4),
    );
    expect(hits).toEqual(names.map((button) => ({ box, button })));
  }
});

test("a weight's row and an edge's label can be hit", () => {
  const rows = ["w", "b"].map((id) => ({ id, slot: id, shape: [3] }));
  const edges = [edge("t", 0, [1], { tensor: tensor("t", { shape: [1, 224, 224] }) })];
  const picture = pictureOf(sceneOf([{ id: "root", boxes: [op("conv", { rows }), op("y")], edges }]));
  const { x, y } = picture.rectOf("conv");
  const rowAt = (down) => hitAt(picture, { x: x + 20, y: y + down }, 4).row;
  expect([HEADER / 2, HEADER + 0.5 * ROW, HEADER + 1.5 * ROW].map(rowAt)).toEqual([undefined, "w", "b"]);
  expect(hitAt(picture, middle(picture.layout.labels[0]), 4)).toEqual({ net: 0 });
});
