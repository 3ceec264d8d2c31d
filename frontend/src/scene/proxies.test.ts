import { expect, test } from "vitest";
import { BUSY } from "./proxies";
import { edge, op, range, repeated, sceneOf, wiring } from "./testing/models";

const proxies = ({ boxes }) => boxes.filter(({ look }) => look === "proxy");

/** Operators n0, n1 … and, after them, a hub. */
function withHub(count, edges, chained = true) {
  const boxes = [...range(count).map((at) => op(`n${at}`)), op("hub")];
  const chain = chained ? range(count - 1).map((at) => edge(`n${at}`, at, [at + 1])) : [];
  return sceneOf([{ id: "root", boxes, edges: [...chain, ...edges] }]);
}
const feeding = (count, chained = true) => withHub(count, [edge("hub", count, range(count))], chained);

test("a box read all along a chain keeps its nearest edge and has a proxy beside each other reader", () => {
  const scene = feeding(BUSY + 1);
  expect(proxies(scene).map(({ standsFor }) => standsFor)).toEqual(Array(BUSY).fill(["hub"]));
  expect(wiring(scene)).toEqual(expect.arrayContaining(["hub>n0", "hub to n5>n5"]));
});

test("one reader fewer needs no proxy", () => {
  expect(proxies(feeding(BUSY))).toEqual([]);
});

test("a box that reads from all along a chain has a proxy beside each far source", () => {
  const count = BUSY + 1;
  const scene = withHub(
    count,
    range(count).map((at) => edge(`t${at}`, at, [count])),
  );
  expect(proxies(scene)).toHaveLength(BUSY);
  expect(wiring(scene)).toEqual(expect.arrayContaining([`n${BUSY}>hub`, "n0>hub from n0"]));
});

test("readers that stand side by side keep their trunk", () => {
  expect(proxies(feeding(40, false))).toEqual([]);
});

test("the members of a repeat keep their trunk", () => {
  expect(proxies(sceneOf(repeated(40), ["layers"], { unrolled: new Set(["layers"]) }))).toEqual([]);
});
