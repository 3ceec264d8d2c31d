/** What only the page of a comparison says. */

import { grouped } from "../../scene/format";
import { translated } from "../common/preferences";

const counted = (one: string, many: string) => (count: number) =>
  `${grouped(count)} ${count === 1 ? one : many}`;

export const compareWords = translated(
  {
    edits: counted("edit", "edits"),
    replaced: "replaced",
    inNodes: (added: string, removed: string, changed: string) =>
      `Counted in operators, as in the graph: ${added} added, ${removed} removed, ${changed} changed.`,
    places: counted("place", "places"),
    unlisted: counted("rarer kind of edit is not listed.", "rarer kinds of edit are not listed."),
    unknown: "Nothing that was compared differs, but the two models may still behave differently.",
    uncompared: {
      values: (count: number) => `Not compared: the values of ${counted("weight", "weights")(count)}`,
      attributes: (count: number) => `Not compared: ${counted("attribute", "attributes")(count)}`,
      versions: (count: number) => `Not compared: the meaning of ${counted("operator", "operators")(count)}`,
      files: (count: number) => `Not compared: ${counted("stored part", "stored parts")(count)}`,
      format: (_: number) => "Not compared: attributes and weight values, as the formats differ",
    },
    needsSizes: "needs the sizes",
    errors: (count: number) =>
      `The models have ${counted("error", "errors")(count)} as they are sized here. Open a model to see its findings.`,
    equal: "both",
    partial: "A figure with + leaves out operators that could not be counted.",
    listings: { edit: "This edit", operand: "Operand" },
  },
  {
    edits: (count) => `${grouped(count)} 处改动`,
    replaced: "替换",
    inNodes: (added, removed, changed) =>
      `按算子计（与图中一致）：新增 ${added} 个，删除 ${removed} 个，修改 ${changed} 个。`,
    places: (count) => `${grouped(count)} 处`,
    unlisted: (count) => `另有 ${grouped(count)} 种较少见的改动未列出。`,
    unknown: "已比较的部分没有差异，但两个模型的行为仍可能不同。",
    uncompared: {
      values: (count) => `未比较：${grouped(count)} 个权重的数值`,
      attributes: (count) => `未比较：${grouped(count)} 个属性`,
      versions: (count) => `未比较：${grouped(count)} 个算子的含义`,
      files: (count) => `未比较：${grouped(count)} 项存储内容`,
      format: () => "未比较：属性和权重数值（两者格式不同）",
    },
    needsSizes: "需先给定维度大小",
    errors: (count) => `按当前维度大小，两个模型共有 ${grouped(count)} 个错误。打开模型可查看详情。`,
    equal: "两者相同",
    partial: "带 + 的数字不含无法统计的算子。",
    listings: { edit: "此处改动", operand: "操作数" },
  },
);
