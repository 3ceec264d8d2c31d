/** Small models for tests, as the server would describe them. */

import { layout } from "../../layout";
import type { Direction } from "../../layout/types";
import type { Box, Edge, ScopeView, Tensor } from "../../source/api-types";
import { en } from "../../ui/text/en";
import { buildScene } from "../build";
import { layoutInput, Picture } from "../picture";
import type { Scene } from "../types";
import { type View, viewOf } from "../view";

export const op = (id: string, more: Partial<Box> = {}): Box => ({
  id,
  kind: "op",
  name: id,
  op: "Relu",
  openable: false,
  ...more,
});

export const group = (id: string, more: Partial<Box> = {}): Box => ({
  id,
  kind: "scope",
  name: id,
  openable: true,
  origin: "declared",
  ...more,
});

export const tensor = (key: string, more: Partial<Tensor> = {}): Tensor => ({
  key,
  name: key,
  dtype: "float32",
  shape: null,
  ...more,
});

export const edge = (
  key: string,
  source: number | null,
  targets: number[],
  more: Partial<Edge> = {},
): Edge => ({
  tensor: tensor(key),
  source,
  targets,
  leaves: false,
  ...more,
});

export const LEAVES = { leaves: true };

export const range = (length: number): number[] => [...Array(length).keys()];

/** x → block(a → b) → y, with a skip from x to b. */
export const RESIDUAL: ScopeView[] = [
  { id: "root", boxes: [op("x"), group("block"), op("y")], edges: [edge("x", 0, [1]), edge("b", 1, [2])] },
  {
    id: "block",
    boxes: [op("a"), op("b")],
    edges: [edge("x", null, [0, 1]), edge("a", 0, [1]), edge("b", 1, [], LEAVES)],
  },
];

/** x → layers(m0 → m1 → …) → y, and every member reads a mask. */
export function repeated(count: number): ScopeView[] {
  const last = count - 1;
  const boxes = [op("x"), op("mask"), group("layers", { origin: "repeat", members: count }), op("y")];
  return [
    { id: "root", boxes, edges: [edge("x", 0, [2]), edge("mask", 1, [2]), edge(`m${last}`, 2, [3])] },
    {
      id: "layers",
      boxes: range(count).map((at) => op(`m${at}`)),
      edges: [
        edge("x", null, [0]),
        edge("mask", null, range(count)),
        ...range(last).map((at) => edge(`m${at}`, at, [at + 1])),
        edge(`m${last}`, last, [], LEAVES),
      ],
    },
  ];
}

export const byId = (scopes: ScopeView[]) => new Map(scopes.map((scope) => [scope.id, scope]));

export function sceneOf(scopes: ScopeView[], open: string[] = [], more: Partial<View> = {}): Scene {
  return buildScene({ ...viewOf("root", open), ...more }, byId(scopes), { words: en.scene, proxies: true });
}

export function pictureOf(scene: Scene, direction: Direction = "down"): Picture {
  return new Picture(scene, layout(layoutInput(scene, direction)), direction);
}

/** Each net as "source>target,target", sorted. */
export function wiring({ boxes, nets }: Scene): string[] {
  const ids = (indices: number[]) => indices.map((index) => boxes[index].id).sort();
  return nets.map(({ source, targets }) => `${boxes[source].id}>${ids(targets)}`).sort();
}
