/** A user's own values by node, from a profile or a table. The server keeps none of it. */

import { computed, effect, signal } from "@preact/signals";
import { countText } from "../../scene/format";
import type { Measure } from "../../scene/measures";
import { sendOwnData } from "../../source/model";
import { asked } from "../viewer/answers";
import { colour, model, shown } from "../viewer/state";

export const dataFile = signal<File | null>(null);

const tree = computed(() => shown.value?.projection.tree ?? "full");

export const ownData = asked(() => {
  const [file, scopes] = [dataFile.value, tree.value];
  return file && ((signal) => sendOwnData(model.id, file, scopes, signal));
});

function valueText(value: number, unit: string): string {
  if (unit === "µs" && value >= 1000)
    return value < 1e6 ? valueText(value / 1e3, "ms") : valueText(value / 1e6, "s");
  const number = value >= 1000 ? countText(value) : Number(value.toPrecision(3));
  return `${number} ${unit}`.trim();
}

export interface DataMeasure extends Measure {
  label: string;
  total: number;
}

/** By the name that colouring and sorting know each column by. */
export const dataMeasures = computed(
  () =>
    new Map(
      ownData.value.value?.columns.map(({ name, unit, total, values }, at): [string, DataMeasure] => {
        const byId = new Map(values);
        const of: Measure["of"] = ({ id }) => byId.get(id.slice(id.lastIndexOf("/") + 1)) ?? null;
        return [`data${at}`, { label: name, total, of, text: (value) => valueText(value, unit) }];
      }),
    ),
);

effect(() => {
  if (dataMeasures.value.size && !dataMeasures.value.has(colour.peek())) colour.value = "data0";
});

export function forgetData(): void {
  if (dataMeasures.value.has(colour.value)) colour.value = "";
  dataFile.value = null;
}
