import { bytesText, grouped } from "../../scene/format";
import { COST_NAMES, type CostName, formulaOf } from "../../scene/measures";
import type { Costs } from "../../source/api-types";
import { language, words } from "../common/preferences";
import type { Fact } from "../panel/parts";
import { formulaText } from "./formula";
import { analysis } from "./state";

export const exactText = (name: CostName, value: number): string =>
  name.endsWith("bytes") ? bytesText(value) : grouped(value);

/** Whether a sum leaves out operators that could not be counted. */
export const isPartial = (costs: Costs, name: CostName): boolean =>
  Boolean(name === "macs" ? costs.uncounted : name === "activation_bytes" && costs.unsized);

/** Each cost that is not zero, with its share of the model unless it is the model's. */
export function costFacts(costs: Costs): Fact[] {
  const totals = analysis.value?.totals;
  const { names, notCounted, bytes } = words.value.costs;
  const facts = COST_NAMES.map((name): Fact => {
    const [value, total] = [costs[name], totals?.[name]];
    // A whole model's activations are too long a formula to read. They show once the sizes are bound.
    const formula = costs === totals && name === "activation_bytes" ? undefined : formulaOf(costs, name);
    if (!value) {
      const tail = (isPartial(costs, name) ? " + ?" : "") + (name.endsWith("bytes") ? ` ${bytes}` : "");
      return [names[name], formula && formulaText(formula) + tail];
    }
    const text = exactText(name, value) + (isPartial(costs, name) ? "+" : "");
    const share =
      total &&
      costs !== totals &&
      (value / total).toLocaleString(language.value, { style: "percent", maximumSignificantDigits: 2 });
    return [names[name], share ? `${text} (${share})` : text];
  });
  return [...facts, [notCounted, costs.uncounted ? words.value.scene.ops(costs.uncounted) : undefined]];
}
