/** A weight's values, read from the file only when they are asked for. */

import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { grouped } from "../../scene/format";
import type { WeightSummary } from "../../source/api-types";
import { weightFileUrl, weightSummary } from "../../source/model";
import { Working } from "../common/chrome";
import { errorText, language, words } from "../common/preferences";
import { type Fact, Facts } from "../panel/parts";
import { isShared } from "../team/state";
import { uploadWords } from "../text/upload";
import { model, weights } from "../viewer/state";

function numberText(value: number | string | null): string | undefined {
  if (typeof value !== "number") return value ?? undefined;
  return `${Number.isInteger(value) ? value : Number(value.toPrecision(4))}`;
}

const listed = (values: (number | string)[], total: number): JSX.Element => (
  <code>{values.map(numberText).join(", ") + (total > values.length ? ", …" : "")}</code>
);

export function Histogram({
  histogram,
  minimum,
  maximum,
}: Pick<WeightSummary, "histogram" | "minimum" | "maximum">): JSX.Element | null {
  const most = Math.max(...histogram);
  if (!(most > 0) || minimum === maximum) return null;
  // A bin that holds anything stays visible: outliers are what people look for.
  const bars = histogram.map((count, at) =>
    count ? `M${at} 40v${-Math.max(0.7, (40 * count) / most)}h.85V40z` : "",
  );
  return (
    <figure class="histogram">
      <svg
        viewBox={`0 0 ${histogram.length} 40`}
        preserveAspectRatio="none"
        role="img"
        aria-label={words.value.weight.histogram}
      >
        <path d={bars.join("")} />
      </svg>
      <figcaption class="muted">
        <span>{numberText(minimum)}</span>
        <span>{numberText(maximum)}</span>
      </figcaption>
    </figure>
  );
}

function facts(summary: WeightSummary): Fact[] {
  const { weight } = words.value;
  const { count, zeros, quantization: scaled } = summary;
  const zeroShare = (zeros / (count || 1)).toLocaleString(language.value, {
    style: "percent",
    maximumFractionDigits: 2,
  });
  const plain: Fact[] = [
    [weight.first, listed(summary.first, count)],
    ...(["minimum", "maximum", "mean", "deviation"] as const).map(
      (name): Fact => [weight[name], numberText(summary[name])],
    ),
    [weight.zeros, zeroShare],
    ["NaN", grouped(summary.nans)],
    [weight.infinities, grouped(summary.infinities)],
  ];
  if (summary.unscaled) {
    const reason = (
      <>
        {weight.unscaled} <span lang="en">{summary.unscaled}</span>
      </>
    );
    return [...plain, [weight.realFirst, reason]];
  }
  if (!scaled) return plain;
  return [
    ...plain,
    [weight.scale, listed(scaled.scales, scaled.channels)],
    [weight.zeroPoint, listed(scaled.zero_points, scaled.channels)],
    [weight.axis, numberText(scaled.axis)],
    [weight.realFirst, listed(scaled.real_first, count)],
    [
      weight.realRange,
      [scaled.real_minimum, scaled.real_maximum].flatMap((end) => numberText(end) ?? []).join(" … "),
    ],
  ];
}

export function WeightValues({ node }: { node: string }): JSX.Element {
  if (weights.value === "stored") return <StoredValues node={node} />;
  return <p class="muted">{uploadWords.value.why[weights.value]}</p>;
}

function StoredValues({ node }: { node: string }): JSX.Element {
  const { weight } = words.value;
  const [summary, asked] = [useSignal<WeightSummary | string | null>(null), useSignal(false)];
  const load = async (): Promise<void> => {
    if (asked.value) return;
    asked.value = true;
    summary.value = await weightSummary(model.id, node).catch(errorText);
  };
  const found = summary.value;
  const box = useRef<HTMLDetailsElement>(null);
  // At the foot of the panel, the values would otherwise open out of sight.
  useEffect(() => {
    if (found && box.current?.open) box.current.scrollIntoView({ block: "nearest" });
  }, [found]);
  return (
    <details ref={box} class="weight" onToggle={load}>
      <summary>{weight.values}</summary>
      {asked.value && found === null && <Working label={weight.reading} share={null} />}
      {typeof found === "string" && (
        <p class="muted" role="status">
          {found}
        </p>
      )}
      {found && typeof found === "object" && (
        <>
          <Histogram {...found} />
          <Facts facts={facts(found)} />
          {!isShared && (
            <a href={weightFileUrl(model.id, node)} download>
              {weight.download}
            </a>
          )}
        </>
      )}
    </details>
  );
}
