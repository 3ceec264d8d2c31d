import { bytesText, grouped } from "../../scene/format";
import { COST_NAMES, type CostName, formulaOf, isPartial, marked } from "../../scene/measures";
import type { Box, Costs } from "../../source/api-types";
import { language, words } from "../common/preferences";
import type { Fact } from "../panel/parts";
import { store } from "../viewer/state";
import { formulaText } from "./formula";
import { analysis } from "./state";

export const exactText = (name: CostName, value: number): string =>
  name.endsWith("bytes") ? bytesText(value) : grouped(value);

/** All that is known before analysis. */
export function paramsFact({ params = 0, unknown_weights }: Pick<Box, "params" | "unknown_weights">): Fact {
  const text = params || unknown_weights ? marked(params, !!unknown_weights, grouped) : undefined;
  return [words.value.costs.names.params, text];
}

/** Each cost that is not zero, with its share of the model unless it is the model's. */
export function costFacts(costs: Costs, listed: readonly CostName[] = COST_NAMES): Fact[] {
  const totals = analysis.value?.totals;
  const { names, notCounted, unknownWeights, bytes } = words.value.costs;
  const facts = listed.map((name): Fact => {
    const [value, partial, formula] = [costs[name], isPartial(costs, name), formulaOf(costs, name)];
    if (formula) {
      const tail = (partial ? " + ?" : "") + (name.endsWith("bytes") ? ` ${bytes}` : "");
      return [names[name], formulaText(formula) + tail];
    }
    if (!value) return [names[name], partial || value === null ? "?" : undefined];
    const text = marked(value, partial, (known) => exactText(name, known));
    const total = totals && costs !== totals && !isPartial(totals, name) && totals[name];
    const share =
      total &&
      (value / total).toLocaleString(language.value, { style: "percent", maximumSignificantDigits: 2 });
    return [names[name], share ? `${text} (${share})` : text];
  });
  const operators = (count?: number): string | undefined =>
    count && store.value?.overview.provenance !== "names" ? words.value.scene.ops(count) : undefined;
  return [
    ...facts,
    [unknownWeights, operators(costs.unknown_weights)],
    [notCounted, operators(costs.uncounted)],
  ];
}
