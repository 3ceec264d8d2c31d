/** The activations that are alive, from the first operator to the last. */

import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { bytesText } from "../../scene/format";
import { marked } from "../../scene/measures";
import type { MemoryView } from "../../source/api-types";
import { words } from "../common/preferences";
import { NodeLink } from "../panel/parts";
import { change } from "../viewer/change";
import { reveal } from "../viewer/edits";

const HEIGHT = 100;

export function MemoryPlot({ memory }: { memory: MemoryView }): JSX.Element | null {
  const pointed = useSignal(-1);
  const { curve, peak_activation_bytes: most, steps, unsized } = memory;
  if (!most || !curve.length) return null;
  const text = words.value.memory;
  const peak = curve.findIndex(({ bytes }) => bytes === most);
  const at = pointed.value in curve ? pointed.value : peak;
  const heightOf = (bytes: number): number => Number((HEIGHT * (1 - bytes / most)).toFixed(1));
  const outline = curve.map(({ bytes }) => `V${heightOf(bytes)}h1`).join("");
  const under = ({ clientX, currentTarget }: MouseEvent): number => {
    const { left, width } = (currentTarget as Element).getBoundingClientRect();
    return Math.max(0, Math.min(curve.length - 1, Math.floor((curve.length * (clientX - left)) / width)));
  };
  const pointAt = (next: number): void => {
    pointed.value = next;
  };
  return (
    <figure class="memory-plot">
      {/* biome-ignore lint/a11y/useKeyWithClickEvents: the link below leads to the peak */}
      <svg
        role="img"
        aria-label={text.plot(steps)}
        viewBox={`0 0 ${curve.length} ${HEIGHT}`}
        preserveAspectRatio="none"
        onPointerMove={(event) => pointAt(under(event))}
        onPointerLeave={() => pointAt(-1)}
        onClick={(event) => change(reveal({ id: curve[under(event)].operator.id }))}
      >
        <title>{text.plot(steps)}</title>
        <path class="area" d={`M0 ${HEIGHT}${outline}V${HEIGHT}z`} />
        <path class="marker" d={`M${at + 0.5} 0V${HEIGHT}`} />
      </svg>
      <figcaption>
        <span>
          {(at === peak ? text.peakAt : text.aliveAt)(marked(curve[at].bytes, unsized > 0, bytesText))}
        </span>
        <NodeLink link={curve[at].operator} />
      </figcaption>
    </figure>
  );
}
