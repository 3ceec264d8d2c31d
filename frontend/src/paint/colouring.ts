/** Colours boxes by something other than the kind of operator. */

import { driftOf, driftText, percentText, relative } from "../scene/drift";
import type { SceneWords } from "../scene/format";
import { costMeasure, drawnBy, isCost, type Measure, marked, sumOver } from "../scene/measures";
import type { Scene } from "../scene/types";
import type { Box } from "../source/api-types";
import type { Swatch, Theme } from "./theme";

export interface Colouring {
  /** By box; undefined keeps its usual colours. */
  swatches: (Swatch | undefined)[];
  /** By box: the value in words, so that colour is never the only sign. */
  tags: string[];
  key: [label: string, swatch: Swatch][];
}

const neutral = ({ surface, frameLine, muted }: Theme): Swatch => ({
  fill: surface,
  line: frameLine,
  text: muted,
  note: muted,
});

/** Costs are spread very unevenly, so each step down holds values up to this share of the last. */
const STEP = 0.4;

export function byMeasure({ boxes }: Scene, measure: Measure, theme: Theme, words: SceneWords): Colouring {
  const values = boxes.map((box) =>
    measure.isPeak
      ? drawnBy(box).reduce((most, each) => Math.max(most, measure.of(each) ?? 0), 0)
      : sumOver(box, measure.of),
  );
  // Open scopes and the rest of a repeat hold so much that they would flatten the scale.
  const most = values.reduce(
    (most, value, at) =>
      boxes[at].look === "frame" || boxes[at].look === "rest" ? most : Math.max(most, value),
    0,
  );
  const floors = theme.heat.map(
    (_, step) => measure.floor?.(step) ?? (step ? most * STEP ** (theme.heat.length - step) : 0),
  );
  const swatchOf = (value: number): Swatch =>
    theme.heat[floors.findLastIndex((floor) => value > floor)] ?? neutral(theme);
  // A sum that leaves something out could belong to any higher step, so it takes none below the top.
  const partial = boxes.map((box) => drawnBy(box).some((each) => measure.isPartial?.(each)));
  const unsure = { ...theme.swatches.other, line: theme.warning };
  const swatches = values
    .map(swatchOf)
    .map((swatch, at) => (partial[at] && !(most && swatch === theme.heat.at(-1)) ? unsure : swatch));
  const steps = floors.map((floor, step): [string, Swatch] => [`> ${measure.text(floor)}`, theme.heat[step]]);
  const key = most ? steps.reverse() : [];
  if (swatches.includes(unsure)) key.push([words.partial, unsure]);
  return {
    swatches,
    tags: values.map((value, at) => (value || partial[at] ? marked(value, partial[at], measure.text) : "")),
    key,
  };
}

/** Common types keep their colour from model to model. */
const USUAL_CLASSES = ["float32", "float16", "int8", "int64", "uint8", "bfloat16", "int32", "bool"];

export function byClass({ boxes }: Scene, of: (box: Box) => string | undefined, theme: Theme): Colouring {
  const classes = boxes.map((box) => (box.look === "frame" ? undefined : drawnBy(box).map(of)[0]));
  const present = [...new Set(classes)].filter((name) => name !== undefined).sort();
  const free = theme.classes.filter((_, at) => !present.includes(USUAL_CLASSES[at]));
  const swatches = new Map(
    present.map((name) => [
      name,
      theme.classes[USUAL_CLASSES.indexOf(name)] ?? free.shift() ?? theme.swatches.other,
    ]),
  );
  return {
    swatches: classes.map((name) => swatches.get(name ?? "") ?? neutral(theme)),
    tags: classes.map(() => ""),
    key: [...swatches],
  };
}

/** In a comparison, what did not change steps back. */
export function byChange({ boxes }: Scene, theme: Theme): Colouring {
  const swatches = boxes.map((box) => {
    const change = drawnBy(box)[0]?.change;
    if (change) return theme.swatches[change];
    return sumOver(box, ({ changes }) => changes) ? undefined : neutral(theme);
  });
  return { swatches, tags: boxes.map(() => ""), key: [] };
}

/** In equal steps up to the farthest in view. What was added or removed keeps its own colour. */
export function byDrift({ boxes }: Scene, theme: Theme, words: SceneWords): Colouring {
  const drifts = boxes.map(driftOf);
  const most = drifts
    .map((drift) => (drift ? relative(drift) : 0))
    .reduce((most, share) => (Number.isFinite(share) ? Math.max(most, share) : most), 0);
  const floors = theme.heat.map((_, step) => (most * step) / theme.heat.length);
  const unsure = { ...theme.swatches.other, line: theme.warning };
  const swatches = drifts.map((drift, at) => {
    const change = drawnBy(boxes[at])[0]?.change;
    if (!drift?.measured && (change === "added" || change === "removed")) return theme.swatches[change];
    if (drift && !drift.measured) return unsure;
    return theme.heat[floors.findLastIndex((floor) => drift && relative(drift) > floor)] ?? neutral(theme);
  });
  const steps = floors.map((floor, step): [string, Swatch] => [`> ${percentText(floor)}`, theme.heat[step]]);
  const key = most ? steps.reverse() : [];
  if (swatches.includes(unsure)) key.push([words.partial, unsure]);
  return { swatches, tags: drifts.map((drift) => (drift ? driftText(drift) : "")), key };
}

/** By a cost's name, `dtype` or `device`. Any other name leaves the usual colours. */
export function colourBy(scene: Scene, name: string, theme: Theme, words: SceneWords): Colouring | undefined {
  if (isCost(name)) return byMeasure(scene, costMeasure(name), theme, words);
  return name === "dtype" || name === "device" ? byClass(scene, (box) => box[name], theme) : undefined;
}
