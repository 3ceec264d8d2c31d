/** The Chinese for titles and labels that the server makes in English. */

import { BLOCK_TITLES, phraseInChinese } from "./block-words";

/** From server/opscope/structure/. */
const TITLES = new Map([
  ...BLOCK_TITLES,
  ["transformer layer", "Transformer 层"],
  ["attention layer", "注意力层"],
  ["adaptive normalization", "自适应归一化"],
  ["embeddings", "嵌入"],
  ["residual block", "残差块"],
  ["U-shaped block", "U 形块"],
  ["densely connected layer", "密集连接层"],
  ["dense block", "密集块"],
  ["multi-branch block", "多分支块"],
  ["shape arithmetic", "形状计算"],
  ["plumbing", "辅助算子"],
  ["quantize pairs", "量化算子对"],
  ["training", "训练部分"],
  ["loop", "循环"],
  ["inputs", "输入"],
  ["outputs", "输出"],
  ["key-value cache in", "键值缓存输入"],
  ["key-value cache out", "键值缓存输出"],
  ["prepare", "预处理"],
]);

/** How members of a repeat differ, and what stages hold. Nobody searches for these. */
const NOTES = new Map([
  ["usual", "常规"],
  ["none", "无"],
  ["global", "全局"],
  ["shifted", "移位"],
  ["not shifted", "未移位"],
  ["quantized", "已量化"],
  ["not quantized", "未量化"],
  ["no mask", "无掩码"],
  ["other mask", "其他掩码"],
  ["other wiring", "连接不同"],
  ["other operand", "输入不同"],
  ["other body", "子图不同"],
  ["more operators", "算子更多"],
  ["fewer operators", "算子更少"],
  ["the member before", "前一个成员"],
  ["as stored", "按原样存储"],
]);

const note = (english: string): string =>
  NOTES.get(english) ??
  phraseInChinese(english)
    .replace(/^sliding window(?= \d+$)/, "滑动窗口")
    .replace(/^width(?= \d+$)/, "宽度")
    .replace(/^depths(?= \d+$)/, "深度")
    .replace(/^(\d+) blocks$/, "$1 个块")
    .replace(
      /^(with|without) (.+)$/,
      (_, word, block) => `${word === "with" ? "有" : "无"} ${TITLES.get(block) ?? block}`,
    )
    .replace(/^another /, "另一个 ");

const title = (english: string): string => TITLES.get(english) ?? english.split(", ").map(note).join(", ");

export function titleInChinese(english: string): string {
  // A member's number, or the size of a group.
  const [, text, number = ""] = /^(.*?)( #\d+|\[\d+\])?$/s.exec(english) ?? ["", english];
  const chinese = title(text)
    .replace(/^(\d+) (.+)s$/, (whole, count, one) => (TITLES.has(one) ? `${count} 个${title(one)}` : whole))
    .replace(/^prepare(?= \S+$)/, title)
    .replace(/^part (\d+) of (\d+)$/, "第 $1 部分（共 $2 部分）");
  return chinese + number;
}

const LONGEST_FIRST = [...TITLES].sort(([, a], [, b]) => b.length - a.length);

/** A search for titles, as the server would know them. */
export const titlesInEnglish = (query: string): string =>
  LONGEST_FIRST.reduce((text, [english, chinese]) => text.replaceAll(chinese, ` ${english} `), query).replace(
    /(\d+) ?个 /,
    "$1 ",
  );

/** From server/opscope/loading/ and formats/. */
const LABELS = new Map([
  ["Producer", "生成工具"],
  ["IR version", "IR 版本"],
  ["Operator sets", "算子集"],
  ["Domain", "域"],
  ["domain", "域"],
  ["Model version", "模型版本"],
  ["Model class", "模型类"],
  ["Description", "描述"],
  ["File", "文件"],
  ["Architecture", "架构"],
  ["Context length", "上下文长度"],
  ["Model type", "模型类型"],
  ["Configuration", "配置"],
  ["Weights", "权重"],
  ["Quantization", "量化"],
  ["Class", "类"],
  ["Adapter", "适配器"],
  ["Base model", "基础模型"],
  ["Rank", "秩"],
  ["Adapted modules", "适配的模块"],
  ["Fetched from", "获取自"],
  ["Stored as", "存储类型"],
  ["Parts", "分片数"],
  ["Other keys", "其他键"],
  ["Saved as", "保存形式"],
  ["Saved", "保存时间"],
  ["Graph version", "图版本"],
  ["Schema version", "Schema 版本"],
  ["Layer table", "层表"],
  ["version", "版本"],
  ["Tags", "标签"],
  ["Signatures", "签名"],
  ["Dynamic sizes", "动态尺寸"],
  ["Device", "设备"],
  ["Full name", "全名"],
  ["Instance", "实例"],
  ["Location", "位置"],
  ["Source", "源码位置"],
  ["source", "源码位置"],
  ["kind", "种类"],
  ["calls", "调用次数"],
]);

export const labelInChinese = (english: string): string =>
  LABELS.get(english) ??
  english
    .replace(/^Signature /, "签名 ")
    .replace(/ version$/, " 版本")
    .replace(/ quantization$/, " 量化");
