/** What a run saw of one tensor. */

import type { JSX } from "preact";
import { grouped, shapeText } from "../../scene/format";
import type { RunTensor, Tensor } from "../../source/api-types";
import { Histogram } from "../analysis/weight";
import { language, words } from "../common/preferences";
import { breakable, Facts } from "../panel/parts";
import { runWords } from "../text/run";
import { numberText, rangeText } from "./figures";
import { runTensors } from "./result";

export const typeOf = ({ dtype, shape }: RunTensor): string =>
  `${dtype} ${shapeText(shape, words.value.scene)}`;

export function Measured({ tensor }: { tensor: Tensor }): JSX.Element | null {
  const real = runTensors.value.get(tensor.key);
  if (!real) return null;
  const text = runWords.value;
  const some = (count: number): string | undefined => (count ? grouped(count) : undefined);
  const share = (real.zeros / real.count).toLocaleString(language.value, {
    style: "percent",
    maximumSignificantDigits: 3,
  });
  return (
    <div class="measured">
      <Facts
        facts={[
          [text.inRun, breakable(typeOf(real))],
          [text.range, rangeText(real)],
          [text.mean, real.mean === null ? undefined : numberText(real.mean)],
          [text.zeros, real.mean === null ? undefined : share],
          ["NaN", some(real.nans)],
          [text.infinite, some(real.infinities)],
          [text.measures.half, some(real.over_float16)],
        ]}
      />
      <Histogram {...real} />
    </div>
  );
}
