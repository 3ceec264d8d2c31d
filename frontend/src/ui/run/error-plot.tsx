/** Both errors from the inputs to the outputs, on a logarithmic scale. */

import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import type { RunStep } from "../../source/api-types";
import { runWords } from "../text/run";
import { change } from "../viewer/change";
import { reveal } from "../viewer/edits";
import { selectedNode } from "../viewer/state";
import { numberText } from "./figures";
import { OperatorLink } from "./parts";

const HEIGHT = 100;
const DECADES = 5;
const MOST_COLUMNS = 150;

export const errorText = (error: number | null): string => (error === null ? "?" : numberText(error));

/** Neighbouring depths share a column, which shows the step that adds most, and the most that has accumulated. */
function columnsOf(steps: RunStep[]): { step: RunStep; accumulated: number; ids: Set<string> }[] {
  const width = Math.ceil((steps.at(-1)?.depth ?? 1) / MOST_COLUMNS);
  const columns = new Map<number, RunStep[]>();
  for (const step of steps) {
    const at = Math.floor((step.depth - 1) / width);
    columns.get(at)?.push(step) ?? columns.set(at, [step]);
  }
  // Depths that only work out shapes have no error, and would cut gaps into the curve.
  const hasError = (held: RunStep[]): boolean => held.some((each) => each.accumulated_error !== 0);
  const all = [...columns.values()];
  const first = all.findIndex(hasError);
  return all
    .filter((held, at) => at < first || at === all.length - 1 || hasError(held))
    .map((held) => ({
      step: held.reduce((worst, each) => ((each.added_error ?? 0) > (worst.added_error ?? 0) ? each : worst)),
      accumulated: held.reduce((most, each) => Math.max(most, each.accumulated_error ?? 0), 0),
      ids: new Set(held.map(({ id_b }) => id_b)),
    }));
}

export function ErrorPlot({ steps }: { steps: RunStep[] }): JSX.Element | null {
  const pointed = useSignal(-1);
  const columns = columnsOf(steps);
  const most = Math.max(
    ...columns.map(({ step, accumulated }) => Math.max(accumulated, step.added_error ?? 0)),
  );
  if (columns.length < 2 || !(most > 0)) return null;
  const text = runWords.value;
  const top = Math.ceil(Math.log10(most));
  const heightOf = (error: number | null): string =>
    (HEIGHT * Math.min(1, (top - Math.log10(error ?? 0)) / DECADES)).toFixed(1);
  const outline = columns.map(({ accumulated }) => `V${heightOf(accumulated)}h1`).join("");
  const bars = columns.map(({ step }, at) =>
    step.added_error ? `M${at + 0.5} ${HEIGHT}V${heightOf(step.added_error)}` : "",
  );
  const selected = columns.findIndex(({ ids }) => ids.has(selectedNode.value?.id ?? ""));
  const at = pointed.value in columns ? pointed.value : selected;
  const step = columns[pointed.value]?.step ?? steps.find(({ id_b }) => id_b === selectedNode.value?.id);
  const under = ({ clientX, currentTarget }: MouseEvent): number => {
    const { left, width } = (currentTarget as Element).getBoundingClientRect();
    return Math.max(0, Math.min(columns.length - 1, Math.floor((columns.length * (clientX - left)) / width)));
  };
  const pointAt = (next: number): void => {
    pointed.value = next;
  };
  return (
    <figure class="error-plot">
      <div class="scale muted" aria-hidden="true">
        <span>{numberText(10 ** top)}</span>
        <span>{`1e${top - DECADES}`}</span>
      </div>
      {/* biome-ignore lint/a11y/useKeyWithClickEvents: the list of culprits leads to the same operators */}
      <svg
        role="img"
        aria-label={text.plot}
        viewBox={`0 0 ${columns.length} ${HEIGHT}`}
        preserveAspectRatio="none"
        onPointerMove={(event) => pointAt(under(event))}
        onPointerLeave={() => pointAt(-1)}
        onClick={(event) => change(reveal({ id: columns[under(event)].step.id_b }))}
      >
        <title>{text.plot}</title>
        <path class="accumulated" d={`M0 ${HEIGHT}${outline}V${HEIGHT}z`} />
        {at >= 0 && <path class="marker" d={`M${at + 0.5} 0V${HEIGHT}`} />}
        <path class="added" d={bars.join("")} />
      </svg>
      <figcaption>
        <span class="added">{`${text.measures.added} ${step ? errorText(step.added_error) : ""}`}</span>
        <span class="accumulated">{`${text.measures.accumulated} ${step ? errorText(step.accumulated_error) : ""}`}</span>
        <div>{step && <OperatorLink id={step.id_b} name={step.name} op={step.op} />}</div>
      </figcaption>
    </figure>
  );
}
