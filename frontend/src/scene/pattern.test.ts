import { expect, test } from "vitest";
import type { Box } from "../source/api-types";
import { en } from "../ui/text/en";
import { zh } from "../ui/text/zh";
import { closedContent, restContent } from "./content";
import { stripOf } from "./pattern";

const scope: Box = { id: "s", kind: "scope", name: "layers", openable: true };
const labels = ["sliding window 8", "global"];
const texts = (strip?: { key: { text: string }[] }): string[] => strip?.key.map(({ text }) => text) ?? [];

test("a closed repeat makes room to say how many members are of each variant", () => {
  const plain: Box = { ...scope, origin: "repeat", members: 6 };
  const marked = { ...plain, pattern: { labels, members: [0, 0, 0, 0, 0, 1] } };
  expect(texts(closedContent(marked, en.scene).strip)).toEqual(["5 × sliding window 8", "1 × global"]);
  expect(texts(closedContent(marked, zh.scene).strip)).toEqual(["5 × 滑动窗口 8", "1 × 全局"]);
  expect(closedContent(marked, en.scene).height).toBeGreaterThan(closedContent(plain, en.scene).height);
});

test("the members that are not shown keep their marks", () => {
  const members = [1, 0, 1].map((number): Box => ({ ...scope, variant: [number, labels[number]] }));
  const { strip } = restContent(members, "3 more", en.scene);
  expect([strip?.members, texts(strip)]).toEqual([
    [1, 0, 1],
    ["1 × sliding window 8", "2 × global"],
  ]);
});

test("a long key counts the members that it leaves out", () => {
  const strip = stripOf([0, 1, 2, 3, 4, 4], String, en.scene);
  expect(texts(strip)).toEqual(["1 × 0", "1 × 1", "1 × 2", "3 more"]);
});
