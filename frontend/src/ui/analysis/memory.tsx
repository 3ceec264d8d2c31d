/** Will it fit? What one run needs, and where in the run it needs most. */

import type { ComponentChildren, JSX } from "preact";
import { bytesText, shapeText } from "../../scene/format";
import { marked } from "../../scene/measures";
import type { MemoryView } from "../../source/api-types";
import { words } from "../common/preferences";
import { NodeLink } from "../panel/parts";
import { checkpointWords } from "../text/checkpoints";
import { model, store } from "../viewer/state";
import { atPrecision } from "./fit";
import { cacheBits, FitControls, weightBits } from "./fit-controls";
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

/** `children` are fields for the sizes that the estimate depends on. */
export function Memory({ children }: { children?: ComponentChildren }): JSX.Element | null {
  if (!analysis.value) return null;
  const { totals } = analysis.value;
  const precision = { weights: weightBits.value, cache: cacheBits.value };
  const memory = atPrecision(analysis.value.memory, totals.params, precision);
  const provenance = store.value?.overview.provenance;
  const { memory: text, costs } = words.value;
  const gaps = {
    weight_bytes: totals.unknown_weights ?? 0,
    constant_bytes: 0,
    kv_cache_bytes: memory.kv_cache_unsized,
    peak_activation_bytes: memory.unsized,
  };
  const unsized = memory.unsized + memory.kv_cache_unsized;
  const isPartial = Object.values(gaps).some(Boolean);
  const isBound = memory.total_bytes !== null;
  return (
    <section class="memory figures" aria-label={text.title} aria-busy={analysing.value}>
      <h3>
        {text.title}
        {isBound && <strong>{figure(memory.total_bytes, isPartial)}</strong>}
      </h3>
      {children}
      <Parts memory={memory} gaps={gaps} />
      {totals.params > 0 && <FitControls memory={memory} isPartial={isPartial} />}
      {!isBound && <p class="muted">{model.isEmbedded ? costs.exportedUnbound : text.needsSizes}</p>}
      {isBound && unsized > 0 && (
        <p class="muted">
          {provenance === "names" ? checkpointWords.value.onlyStored : text.unsized(unsized)}
        </p>
      )}
      <MemoryPlot memory={memory} />
      <Largest memory={memory} />
      {isBound && provenance === "derived" && !!memory.kv_cache_bytes && (
        <p class="muted">{checkpointWords.value.onePass}</p>
      )}
      {isBound && provenance !== "names" && <p class="muted">{text.leftOut}</p>}
    </section>
  );
}
