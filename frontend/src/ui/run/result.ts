/** What the last run found, in the forms that edges, colours and the panel take. */

import { computed, signal } from "@preact/signals";
import { countText } from "../../scene/format";
import type { Observed } from "../../scene/labels";
import type { Measure } from "../../scene/measures";
import type { RunEvent, RunTensor } from "../../source/api-types";
import type { RunRequest } from "../../source/run";
import { valueText } from "../analysis/units";
import { runWords } from "../text/run";
import { shown } from "../viewer/state";
import { gathered, largestOf, noteText, numberText } from "./figures";

export const showRun = signal(false);
export const result = signal<(RunEvent & { asked: RunRequest }) | null>(null);

/** By the key that edges have. */
export const runTensors = computed(() => {
  const run = result.value?.run;
  const found = new Map<string, RunTensor>(run?.inputs.map((input) => [`${input.id}:0`, input]));
  for (const { id, tensors } of run?.operators ?? [])
    for (const [port, tensor] of tensors.entries()) if (tensor) found.set(`${id}:${port}`, tensor);
  return found;
});

export const observed = computed((): Observed | undefined => {
  const tensors = runTensors.value;
  if (!tensors.size) return undefined;
  return (tensor) => {
    const real = tensors.get(tensor.key);
    return real ? { ...tensor, shape: real.shape, inferred: false, note: noteText(real) } : tensor;
  };
});

export type RunMeasureName = keyof typeof runWords.value.measures;
type Column = [name: RunMeasureName, values: [string, number | null][], measure: Omit<Measure, "of">];

export const colourOf = (name: RunMeasureName): string => `run.${name}`;

const tree = computed(() => shown.value?.projection.tree ?? "full");
const sum = (a: number, b: number): number => a + b;

function columns({ run, diff }: RunEvent): Column[] {
  if (diff) {
    // Rounding would otherwise get the strongest colour, where there is nothing worse.
    const above = (error: number | null): number | null => (error && error < diff.rtol / 10 ? 0 : error);
    return (["added", "accumulated"] as const).map((name) => [
      name,
      diff.steps.map((step) => [step.id_b, above(step[`${name}_error`])]),
      { text: numberText, isPeak: true },
    ]);
  }
  const operators = run?.operators ?? [];
  const ofTensors = (of: (tensor: RunTensor) => number): [string, number][] =>
    operators.flatMap(({ id, tensors }) =>
      tensors.flatMap((each): [string, number][] => (each ? [[id, of(each)]] : [])),
    );
  return [
    [
      "range",
      ofTensors((tensor) => (tensor.dtype.includes("float") ? largestOf(tensor) : 0)),
      {
        text: (value) => (Number.isFinite(value) ? numberText(value) : "NaN/∞"),
        isPeak: true,
        floor: (step) => step && 10 ** (step - 1),
      },
    ],
    ["time", operators.map(({ id, seconds }) => [id, seconds]), { text: (value) => valueText(value, "s") }],
    ["half", ofTensors((tensor) => tensor.over_float16), { text: countText }],
  ];
}

/** As the columns of a user's own data are. */
export const runMeasures = computed(() => {
  if (!result.value) return [];
  const parents = new Map(result.value.parents?.[tree.value]);
  return columns(result.value).map(
    ([name, values, measure]): [string, Measure & { label: string; total: number }] => {
      const combine = measure.isPeak ? Math.max : sum;
      const byId = gathered(values, parents, combine);
      const total = values.reduce((total, [, value]) => combine(total, value ?? 0), 0);
      const of: Measure["of"] = ({ id }) => byId.get(id) ?? null;
      return [colourOf(name), { ...measure, label: runWords.value.measures[name], total, of }];
    },
  );
});
