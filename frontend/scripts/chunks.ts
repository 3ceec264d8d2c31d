/** Which script holds what. A first view waits for each request, and for each function to be compiled. */

import { resolve } from "node:path";
import { normalizePath, type Rolldown } from "vite";

const PICTURE = "picture";

function importedBy(entry: string, graph: Rolldown.ChunkingContext): Set<string> {
  const found = new Set([entry]);
  for (const id of found) for (const other of graph.getModuleInfo(id)?.importedIds ?? []) found.add(other);
  return found;
}

/** What all of these `pages` import is one script, and what draws the picture is another. */
export function chunks(pages: string[]): Rolldown.OutputOptions {
  let imports: Set<string>[] | undefined;
  const common = (id: string, graph: Rolldown.ChunkingContext): string | null => {
    imports ??= pages.map((page) => importedBy(normalizePath(resolve(page)), graph));
    return imports.every((each) => each.has(id)) ? "common" : null;
  };
  return {
    codeSplitting: {
      groups: [
        { name: common, debugName: "common" },
        { name: PICTURE, test: /src[\\/](layout|scene|paint)[\\/]/, tags: ["$initial"] },
      ],
    },
    // Nearly all of it runs at once. With this hint, V8 compiles it in the background as it arrives.
    postBanner: ({ name }) => (name === PICTURE ? "//# allFunctionsCalledOnLoad" : ""),
  };
}
