/** Will it fit? What one run needs, and where in the run it needs most. */

import type { JSX } from "preact";
import { bytesText, shapeText } from "../../scene/format";
import { marked } from "../../scene/measures";
import type { MemoryView } from "../../source/api-types";
import { words } from "../common/preferences";
import { NodeLink } from "../panel/parts";
import { model } from "../viewer/state";
import { formulaText } from "./formula";
import { MemoryPlot } from "./memory-plot";
import { analysing, analysis } from "./state";

const PARTS = ["weight_bytes", "constant_bytes", "kv_cache_bytes", "peak_activation_bytes"] as const;
type Part = (typeof PARTS)[number];

const figure = (bytes: number | null, isPartial: boolean): string =>
  bytes === null ? "?" : marked(bytes, isPartial, bytesText);

function Parts({ memory, gaps }: { memory: MemoryView; gaps: Record<Part, number> }): JSX.Element {
  const { names } = words.value.memory;
  const { kv_cache_formula: formula, total_bytes: total } = memory;
  const parts = PARTS.filter((part) => memory[part] !== 0 || gaps[part] || part === "weight_bytes");
  return (
    <>
      {total ? (
        <div class="memory-bar" aria-hidden="true">
          {parts.map((part) => (
            <span key={part} class={part} style={{ flexGrow: (100 * (memory[part] ?? 0)) / total }} />
          ))}
        </div>
      ) : null}
      <dl class="memory-parts">
        {parts.map((part) => (
          <div key={part}>
            <dt>
              <span class={part} />
              {names[part]}
            </dt>
            <dd>
              {part === "kv_cache_bytes" && formula
                ? `${formulaText(formula)}${gaps[part] ? " + ?" : ""} ${words.value.costs.bytes}`
                : figure(memory[part], gaps[part] > 0)}
            </dd>
          </div>
        ))}
      </dl>
    </>
  );
}

function Largest({ memory }: { memory: MemoryView }): JSX.Element | null {
  const { memory: text, scene } = words.value;
  if (!memory.peak_tensors.length) return null;
  return (
    <details class="peak-tensors">
      <summary>{text.largest}</summary>
      <ul>
        {memory.peak_tensors.map(({ name, dtype, shape, bytes, producer }, at) => (
          <li key={at} title={name}>
            <NodeLink link={producer} />
            <span>{bytesText(bytes)}</span>
            <span class="type muted">{[dtype, shapeText(shape, scene)].filter(Boolean).join(" ")}</span>
          </li>
        ))}
      </ul>
    </details>
  );
}

export function Memory(): JSX.Element | null {
  if (!analysis.value) return null;
  const { memory, totals } = analysis.value;
  const { memory: text, costs } = words.value;
  const gaps = {
    weight_bytes: totals.unknown_weights ?? 0,
    constant_bytes: 0,
    kv_cache_bytes: memory.kv_cache_unsized,
    peak_activation_bytes: memory.unsized,
  };
  const unsized = memory.unsized + memory.kv_cache_unsized;
  const isBound = memory.total_bytes !== null;
  return (
    <section class="memory figures" aria-label={text.title} aria-busy={analysing.value}>
      <h3>
        {text.title}
        <strong>{figure(memory.total_bytes, Object.values(gaps).some(Boolean))}</strong>
      </h3>
      <Parts memory={memory} gaps={gaps} />
      {!isBound && <p class="muted">{model.isEmbedded ? costs.exportedUnbound : text.needsSizes}</p>}
      {isBound && unsized > 0 && <p class="muted">{text.unsized(unsized)}</p>}
      <MemoryPlot memory={memory} />
      <Largest memory={memory} />
      {isBound && <p class="muted">{text.leftOut}</p>}
    </section>
  );
}
