/** How far weights moved. */

import { grouped } from "../../scene/format";
import { translated } from "../common/preferences";

export const driftWords = translated(
  {
    moved: "Weights moved",
    meaning: "The length of the change, as a share of the weights' length before.",
    colour: "Colour by how far they moved",
    unmeasured: (count: number) =>
      `* Leaves out ${grouped(count)} ${count === 1 ? "weight" : "weights"} that could not be paired or read.`,
    farthest: "Moved farthest",
  },
  {
    moved: "权重偏移",
    meaning: "变化量的长度占原权重长度的比例。",
    colour: "按偏移大小着色",
    unmeasured: (count) => `* 不含 ${grouped(count)} 个无法配对或读取的权重。`,
    farthest: "偏移最大的权重",
  },
);
