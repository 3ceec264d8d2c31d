import { expect, test } from "vitest";
import { nameOf } from "../../scene/format";
import { titleInChinese, titlesInEnglish } from "./from-server";
import { zh } from "./zh";

test.each([
  ["transformer layer #3", "Transformer 层 #3"],
  ["12 attention layers", "12 个注意力层"],
  ["inputs[12]", "输入[12]"],
  ["prepare attention_mask", "预处理 attention_mask"],
  ["part 2 of 5", "第 2 部分（共 5 部分）"],
  ["Conv·BN·Relu", "Conv·BN·Relu"],
  ["3 Convs", "3 Convs"],
  ["constructor", "constructor"],
])("%s is %s", (english, chinese) => {
  expect(titleInChinese(english)).toBe(chinese);
});

test("a name from the file is left as it is", () => {
  const names = ["declared", undefined, "inferred"].map((origin) =>
    nameOf({ kind: "scope", name: "attention", origin }, zh.scene),
  );
  expect(names).toEqual(["attention", "attention", "注意力"]);
});

test("a search for a Chinese title asks for its English words", () => {
  expect(titlesInEnglish("12 个注意力层").split(/\s+/).filter(Boolean)).toEqual(["12", "attention", "layer"]);
});
