import { bytesText } from "../../scene/format";
import { COST_NAMES, type CostName, formulaOf } from "../../scene/measures";
import type { Costs } from "../../source/api-types";
import { language, words } from "../common/preferences";
import type { Fact } from "../panel/parts";
import { formulaText } from "./formula";
import { analysis } from "./state";

export const exactText = (name: CostName, value: number): string =>
  name.endsWith("bytes") ? bytesText(value) : value.toLocaleString(language.value);

/** Each cost that is not zero, with its share of the model unless it is the model's. */
export function costFacts(costs: Costs): Fact[] {
  const totals = analysis.value?.totals;
  const { names, notCounted } = words.value.costs;
  const facts = COST_NAMES.map((name): Fact => {
    const [value, total] = [costs[name], totals?.[name]];
    const formula = formulaOf(costs, name);
    if (!value) return [names[name], formula && formulaText(formula)];
    const share =
      total &&
      costs !== totals &&
      (value / total).toLocaleString(language.value, { style: "percent", maximumSignificantDigits: 2 });
    return [names[name], share ? `${exactText(name, value)} (${share})` : exactText(name, value)];
  });
  return [...facts, [notCounted, costs.uncounted ? words.value.scene.ops(costs.uncounted) : undefined]];
}
