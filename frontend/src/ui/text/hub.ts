/** Opening a model by its id. */

import { translated } from "../common/preferences";

export const hubWords = translated(
  {
    label: "Hugging Face id",
    lead: "Or open one from Hugging Face, without downloading its weights",
    fetch: "Fetch",
    fetching: (id: string) => `Fetching ${id}…`,
  },
  {
    label: "Hugging Face 模型 ID",
    lead: "或从 Hugging Face 打开，无需下载权重",
    fetch: "获取",
    fetching: (id) => `正在获取 ${id}…`,
  },
);
