/** A user's own values by node, from profiles and tables. The server keeps none of it. */

import { computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import type { Measure } from "../../scene/measures";
import type { OwnData } from "../../source/api-types";
import { sendOwnData } from "../../source/model";
import { runMeasures } from "../run/result";
import { type Answer, asked } from "../viewer/answers";
import { colour, model, shown } from "../viewer/state";
import { valueText } from "./units";

export interface DataFile {
  /** Starts the names that colouring and sorting know its columns by. */
  key: string;
  file: File;
  answer: ReadonlySignal<Answer<OwnData>>;
  remove(): void;
}

export interface DataMeasure extends Measure {
  label: string;
  total: number;
}

export const dataFiles = signal<DataFile[]>([]);

const tree = computed(() => shown.value?.projection.tree ?? "full");
let added = 0;

export function addData(file: File): void {
  const [key, isKept] = [`data${added++}.`, signal(true)];
  const answer = asked(() => {
    if (!isKept.value) return null;
    const scopes = tree.value;
    return (signal) => sendOwnData(model.id, file, scopes, signal);
  });
  const isRead = computed(() => answer.value.value !== null);
  const stopColouring = effect(() => {
    if (isRead.value) colour.value = `${key}0`;
  });
  const remove = (): void => {
    stopColouring();
    isKept.value = false;
    dataFiles.value = dataFiles.value.filter((each) => each.key !== key);
    if (colour.value.startsWith(key)) colour.value = [...fileMeasures.value.keys()][0] ?? "";
  };
  // A refusal has been read by now. The columns of earlier files stay.
  for (const each of dataFiles.value) if (each.answer.value.error && !each.answer.value.retry) each.remove();
  dataFiles.value = [...dataFiles.value, { key, file, answer, remove }];
}

const fileMeasures = computed(() => {
  const columns = dataFiles.value.flatMap(
    ({ key, file, answer }) =>
      answer.value.value?.columns.map((column, at) => ({ key: key + at, file, ...column })) ?? [],
  );
  return new Map(
    columns.map(({ key, file, name, unit, total, left_out, values }): [string, DataMeasure] => {
      const byId = new Map(values);
      const of: Measure["of"] = ({ id }) => byId.get(id.slice(id.lastIndexOf("/") + 1)) ?? null;
      const isShared = columns.some((other) => other.name === name && other.file !== file);
      const label = isShared ? `${name} (${file.name})` : name;
      // Rows that match no node are missing from the whole model's sum, whose box has no id.
      const isPartial: Measure["isPartial"] = ({ id }) => !id && left_out !== 0;
      return [key, { label, total, of, isPartial, text: (value) => valueText(value, unit) }];
    }),
  );
});

/** With those of a run, by the name that colouring and sorting know each column by. */
export const dataMeasures = computed(
  () => new Map<string, DataMeasure>([...fileMeasures.value, ...runMeasures.value]),
);
