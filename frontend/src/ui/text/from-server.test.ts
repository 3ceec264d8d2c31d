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
  ["4 heads, 2 KV heads, window 8", "4 个头, 2 个 KV 头, 窗口 8"],
  ["Decoder, 6 layers, width 64, 4 heads (2 KV)", "解码器, 6 层, 宽度 64, 4 个头 (2 KV)"],
  ["gated feed-forward in 1, 8 experts (3 chosen) in 2", "门控前馈网络（1 层）, 8 个专家 (选 3 个)（2 层）"],
  ["layers in 3", "layers in 3"],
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
