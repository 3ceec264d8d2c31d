/** What the page says of the part of a user's data that matched no node. */

import { translated } from "../common/preferences";

export const dataWords = translated(
  {
    leftOut: (column: string, part: string, whole: string) => `${column}: ${part} of ${whole} is left out.`,
    addMore: "Add another file",
  },
  {
    leftOut: (column, part, whole) => `${column}：共 ${whole}，其中 ${part} 未计入。`,
    addMore: "再添加一个文件",
  },
);
