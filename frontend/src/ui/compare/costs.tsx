/** What two models, or their parts in one scope, cost before and after. */

import type { JSX } from "preact";
import { COST_NAMES, type CostName, costMeasure, isPartial, marked } from "../../scene/measures";
import type { CostComparison, Costs } from "../../source/api-types";
import { exactText } from "../analysis/cost-facts";
import { Alert } from "../common/chrome";
import { words } from "../common/preferences";
import { type Fact, Facts } from "../panel/parts";
import { compareWords } from "../text/compare";
import type { Answer } from "../viewer/answers";

function stepText(name: CostName, before: Costs, after: Costs): string | undefined {
  const text = compareWords.value;
  const [from, to] = [before[name], after[name]];
  // MACs are what people come for, so they are there even when they are equal or not yet known.
  if (from === null && to === null) return name === "macs" ? text.needsSizes : undefined;
  const [first, second] = [before, after].map((costs) => {
    const value = costs[name];
    return value === null
      ? text.needsSizes
      : marked(value, isPartial(costs, name), (known) => exactText(name, known));
  });
  if (from === to) return name === "macs" && from ? `${first} (${text.equal})` : undefined;
  if (from === null || to === null || isPartial(before, name) || isPartial(after, name)) {
    return `${first} → ${second}`;
  }
  return `${first} → ${second} (${to > from ? "+" : "−"}${costMeasure(name).text(Math.abs(to - from))})`;
}

export function CostChanges({ value, error, pending }: Answer<CostComparison>): JSX.Element | null {
  if (error) return <Alert text={error} />;
  if (!value) return null;
  const { before, after } = value;
  const rows = COST_NAMES.map((name) => ({ name, text: stepText(name, before, after) }));
  // Until the answer for new sizes is in, the old figures would stand beside sizes that are not theirs.
  const facts = rows.map(
    ({ name, text }): Fact => [words.value.costs.names[name], text && (pending ? "…" : text)],
  );
  const hasPartial = rows.some(
    ({ name, text }) =>
      text && [before, after].some((costs) => costs[name] !== null && isPartial(costs, name)),
  );
  return (
    <>
      <Facts facts={facts} />
      {hasPartial && <p class="muted small">{compareWords.value.partial}</p>}
    </>
  );
}
