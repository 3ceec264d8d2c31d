/** Lays out a small scene at once, and a large one in a worker that can be stopped. */

import { createLayoutCache, layout } from "../../layout";
import type { Layout, LayoutInput } from "../../layout/types";

const MOST_BOXES_IN_PAGE = 800;

const cache = createLayoutCache();
let idle: Worker | null = null;

export async function arrange(input: LayoutInput, signal: AbortSignal): Promise<Layout> {
  signal.throwIfAborted();
  if (input.boxes.length <= MOST_BOXES_IN_PAGE) return layout(input, cache);
  const worker = idle ?? new Worker(new URL("./layout-worker.ts", import.meta.url), { type: "module" });
  idle = null;
  try {
    const result = await new Promise<Layout>((resolve, reject) => {
      worker.onmessage = ({ data }) => resolve(data);
      worker.onerror = ({ message }) => reject(new Error(message || "The layout worker did not start."));
      signal.addEventListener("abort", () => reject(signal.reason));
      worker.postMessage(input);
    });
    idle = worker;
    return result;
  } catch (cause) {
    worker.terminate();
    throw cause;
  }
}
