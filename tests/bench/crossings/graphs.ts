/** Each scope as the page shows it when it is focused: its children closed, and a box for what enters or leaves. */

import type { LayoutInput } from "../../../frontend/src/layout/types";
import { buildScene } from "../../../frontend/src/scene/build";
import { layoutInput } from "../../../frontend/src/scene/picture";
import { viewOf } from "../../../frontend/src/scene/view";
import { en } from "../../../frontend/src/ui/text/en";
import type { Model } from "./scopes";

export interface Graph {
  name: string;
  input: LayoutInput;
}

/** Equal wiring counts once, so that a layer repeated a hundred times does not decide the total. */
export function distinctGraphs(models: Model[]): Graph[] {
  const graphs = new Map<string, Graph>();
  for (const { name, scopes } of models) {
    for (const scope of scopes) {
      const options = { words: en.scene, proxies: false };
      const input = layoutInput(buildScene(viewOf(scope.id), new Map([[scope.id, scope]]), options), "down");
      const wiring = input.nets.map(({ source, targets }) => `${source}>${targets}`).join(" ");
      if (wiring && !graphs.has(wiring)) graphs.set(wiring, { name: `${name} ${scope.id}`, input });
    }
  }
  return [...graphs.values()];
}
