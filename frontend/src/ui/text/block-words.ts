/** The Chinese for the titles and figures of recognised blocks, from server/opscope/structure/. */

export const BLOCK_TITLES: [english: string, chinese: string][] = [
  ["attention", "注意力"],
  ["self-attention", "自注意力"],
  ["cross-attention", "交叉注意力"],
  ["latent attention", "潜在注意力"],
  ["sliding-window attention", "滑动窗口注意力"],
  ["window attention", "窗口注意力"],
  ["shifted-window attention", "移位窗口注意力"],
  ["attention block", "注意力块"],
  ["attention mask", "注意力掩码"],
  ["K cache", "K 缓存"],
  ["V cache", "V 缓存"],
  ["KV cache", "KV 缓存"],
  ["repeat heads", "复制注意力头"],
  ["sines and cosines", "正弦与余弦"],
  ["scores", "分数"],
  ["mask", "掩码"],
  ["mask or bias", "掩码或偏置"],
  ["position bias", "位置偏置"],
  ["mask and position bias", "掩码与位置偏置"],
  ["weighted sum", "加权求和"],
  ["scaled dot product", "缩放点积"],
  ["output", "输出投影"],
  ["split into windows", "划分窗口"],
  ["merge windows", "合并窗口"],
  ["feed-forward", "前馈网络"],
  ["gated feed-forward", "门控前馈网络"],
  ["feed-forward block", "前馈块"],
  ["mixture of experts", "混合专家"],
  ["router", "路由器"],
  ["dispatch", "分发"],
  ["experts", "专家组"],
  ["expert", "专家"],
  ["shared expert", "共享专家"],
  ["norm", "归一化"],
  ["layer norm", "层归一化"],
  ["RMS norm", "RMS 归一化"],
  ["group norm", "组归一化"],
  ["L2 norm", "L2 归一化"],
  ["add + layer norm", "相加 + 层归一化"],
  ["add + RMS norm", "相加 + RMS 归一化"],
  ["patch embedding", "图块嵌入"],
  ["positions", "位置"],
  ["rotary positions", "旋转位置"],
  ["sinusoidal embedding", "正弦嵌入"],
  ["reshape", "变形"],
  ["rearrange", "重排"],
  ["arithmetic", "算术运算"],
  ["operators", "若干算子"],
];

const WORDS = new Map([
  ...BLOCK_TITLES,
  ["Encoder", "编码器"],
  ["Decoder", "解码器"],
  ["key-value cache", "键值缓存"],
]);

const PHRASES: [RegExp, string][] = [
  [/^(\d+) heads?\b/, "$1 个头"],
  [/^(\d+) KV heads?$/, "$1 个 KV 头"],
  [/^(\d+) layers?$/, "$1 层"],
  [/^(\d+) attention layers?$/, "$1 个注意力层"],
  [/^(\d+) linear-attention layers?$/, "$1 个线性注意力层"],
  [/^(\d+) (?:attention )?layers? more$/, "另有 $1 层"],
  [/^(\d+) convolutions with (\d+%) of the parameters$/, "$1 个卷积，占参数的 $2"],
  [/^(\d+) experts\b/, "$1 个专家"],
  [/(^|\()(\d+) chosen(?=$|\))/, "$1选 $2 个"],
  [/^hidden width(?= \d+$)/, "隐藏宽度"],
  [/^window(?= \d+$)/, "窗口"],
  [/^(\d+×\d+) windows$/, "$1 窗口"],
  [/^(\d+×\d+) patches$/, "$1 图块"],
];

/** One phrase of a block's figures or of a model's summary. Any other text comes back as it is. */
export function phraseInChinese(english: string): string {
  const [, text, layers] = /^(.*?)(?: in (\d+))?$/s.exec(english) ?? ["", english];
  const chinese = WORDS.get(text) ?? PHRASES.reduce((done, [from, to]) => done.replace(from, to), text);
  if (chinese === text) return english;
  return layers ? `${chinese}（${layers} 层）` : chinese;
}
