/** Models without a stored graph, and whether a model fits a device. */

import { translated } from "../common/preferences";

export const checkpointWords = translated(
  {
    tags: { derived: "Derived graph", names: "Tensor names only" },
    reason: (english: string) => english,
    active: "Active parameters",
    onlyStored: "Without a graph, the cache and the activations are not known.",
    onePass: "The peak is that of reading the whole sequence at once, with scores for every position.",
    weights: "Weights in",
    cache: "Cache in",
    asStored: "as stored",
    bits: (bits: number) => `${bits} bits`,
    withoutScales: "Leaves out the scales that quantization adds.",
    device: "Device, GiB",
    deviceLabel: "Device memory in GiB",
    verdicts: {
      fits: (spare: string) => `Fits, with ${spare} to spare.`,
      mayFit: (spare: string) => `What is known fits, with ${spare} to spare.`,
      inPieces: (lack: string) => `The weights and the cache fit. The peak needs ${lack} more.`,
      tooLarge: (lack: string) => `Does not fit: it needs ${lack} more.`,
    },
  },
  {
    tags: { derived: "推导出的图", names: "仅张量名称" },
    reason: (english) =>
      english
        .replace(/^The graph is derived from the configuration of (\S+)\. /, "此图由 $1 的配置推导而来。")
        .replace("Every stored tensor was checked against it.", "每个存储的张量都已与之核对。")
        .replace(/There are no weights, so .*/, "没有权重，因此其大小也来自配置。")
        .replace(/^No graph is derived, because /, "未能推导出图，原因："),
    active: "激活参数",
    onlyStored: "没有图，因此缓存和激活值未知。",
    onePass: "峰值对应一次读入整个序列，并为每个位置计算得分。",
    weights: "权重精度",
    cache: "缓存精度",
    asStored: "按原样",
    bits: (bits) => `${bits} 位`,
    withoutScales: "不含量化所需的缩放系数。",
    device: "设备（GiB）",
    deviceLabel: "设备内存（GiB）",
    verdicts: {
      fits: (spare) => `放得下，还余 ${spare}。`,
      mayFit: (spare) => `已知部分放得下，还余 ${spare}。`,
      inPieces: (lack) => `权重和缓存放得下，峰值还需 ${lack}。`,
      tooLarge: (lack) => `放不下：还需 ${lack}。`,
    },
  },
);
