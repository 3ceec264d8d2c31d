import { expect, test } from "vitest";
import {
  edge,
  group,
  LEAVES,
  op,
  RESIDUAL,
  range,
  repeated,
  sceneOf,
  tensor,
  wiring,
} from "./testing/models";

const flat = (boxes, edges) => sceneOf([{ id: "root", boxes, edges }]);
const pair = (edges) => flat([op("a"), op("b")], edges);

test("edges end on a closed scope, and pass through an open one to its operators", () => {
  expect(wiring(sceneOf(RESIDUAL))).toEqual(["block>y", "x>block"]);
  expect(wiring(sceneOf(RESIDUAL, ["block"]))).toEqual(["a>b", "b>y", "x>a,b"]);
});

test("a focused scope gets a port for what enters and what leaves", () => {
  expect(wiring(sceneOf(RESIDUAL, [], { root: "block" }))).toEqual(["a>b", "b>b out", "x in>a,b"]);
});

test("many tensors that enter share one port", () => {
  const { boxes } = pair(range(9).map((at) => edge(`t${at}`, null, [0])));
  expect(boxes.filter(({ look }) => look === "port")).toMatchObject([{ title: "9 tensors" }]);
});

test("a result that either branch may give has a net from each", () => {
  const scopes = [
    { id: "root", boxes: [op("if", { openable: true }), op("y")], edges: [edge("r", 0, [1])] },
    { id: "if", boxes: [op("then"), op("else")], edges: [0, 1].map((at) => edge("r", at, [], LEAVES)) },
  ];
  expect(wiring(sceneOf(scopes, ["if"]))).toEqual(["else>y", "then>y"]);
});

test("tensors that run the same way are one net, and a control edge shows only where no tensor runs", () => {
  const { nets } = pair([edge("p", 0, [1]), edge("q", 0, [1]), edge("c", 0, [1], { control: true })]);
  expect(nets).toMatchObject([{ label: "2 tensors", control: false }]);
  expect(pair([edge("c", 0, [1], { control: true })]).nets).toMatchObject([{ label: "", control: true }]);
});

test("a self loop is kept", () => {
  expect(wiring(pair([edge("a", 0, [0, 1])]))).toEqual(["a>a,b"]);
});

test("a closed scope with many outputs sends one trunk, and an operator does not", () => {
  const readers = range(7).map((at) => op(`r${at}`));
  const edges = range(7).map((at) => edge(`t${at}`, 0, [at + 1]));
  expect(flat([group("source"), ...readers], edges).nets).toHaveLength(1);
  expect(flat([op("source"), ...readers], edges).nets).toHaveLength(7);
});

test.each([
  [{ shape: [1, "batch", null] }, "1×batch×?"],
  [{ shape: [] }, "scalar"],
  [{ shape: null }, ""],
  [{ container: "sequence" }, "sequence"],
  [{ shape: ["batch_size", 12, "sequence_length", "2*sequence_length"] }, "batch×12×seq×(2*seq)"],
  [{ shape: ["num_boxes", "num_classes"] }, "num_boxes×num_classes"],
])("the label of %j is %j", (type, label) => {
  expect(pair([edge("t", 0, [1], { tensor: tensor("t", type) })]).nets[0].label).toBe(label);
});

test("one net runs from a scope to each reader, with just the tensors that it reads", () => {
  const boxes = [group("a"), op("b"), op("c"), op("d")];
  const { nets } = flat(boxes, [edge("own", 0, [1]), edge("shared", 0, [1, 2, 3])]);
  expect(nets.map(({ targets, tensors }) => [targets, tensors.map(({ key }) => key)])).toEqual([
    [[1], ["own", "shared"]],
    [[2, 3], ["shared"]],
  ]);
});

test.each([
  ["2×8×8 (2)", [2, 8, 8]],
  ["2×8×8, … (2)", [2]],
])("tensors that travel together are labelled %s", (label, shape) => {
  const edges = [shape, [2, 8, 8]].map((each, at) =>
    edge("", 0, [1], { tensor: tensor(`t${at}`, { shape: each }) }),
  );
  expect(pair(edges).nets[0].label).toBe(label);
});

test("what only the hidden members of a stack read is still drawn", () => {
  const [root, layers] = repeated(4);
  const edges = layers.edges.map((each) => (each.tensor.key === "mask" ? { ...each, targets: [3] } : each));
  expect(wiring(sceneOf([root, { ...layers, edges }], ["layers"]))).toContain("mask>layers more");
});
