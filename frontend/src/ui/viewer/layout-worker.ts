import { createLayoutCache, layout } from "../../layout";
import type { LayoutInput } from "../../layout/types";

const cache = createLayoutCache();

addEventListener("message", ({ data }: MessageEvent<LayoutInput>) => postMessage(layout(data, cache)));
