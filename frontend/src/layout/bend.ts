/** Bends a piece that was drawn without its skips into a U, and draws the skips across it. */

import type { Arrangement } from "./arrange";
import {
  type Band,
  lineTo,
  rearranged,
  type Seam,
  type Span,
  seamsOf,
  spansOf,
  TURN_CLEARANCE,
  TURN_SPACING,
} from "./bands";
import type { Drawing } from "./draw";
import { BOTTOM, type Sizes } from "./problem";
import type { Skip, U } from "./skips";

/** The stretch between the arms in which a skip changes level. Labels lie beyond it. */
const DESCENT = 40;
const LEAST_BETWEEN = 130;
const LABEL_GAP = 10;
const LABEL_LIFT = 3;

const union = (spans: Span[]): Span => ({
  left: Math.min(...spans.map(({ left }) => left)),
  right: Math.max(...spans.map(({ right }) => right)),
});

const fan = ({ lanes }: Seam): number => TURN_SPACING * Math.max(0, lanes.length - 1);

/** Nets that turn at `y`, each lane a step further out than the one on its right. */
const turnAt =
  (y: number, step: number): Band["via"] =>
  (lane, fromX, toX) =>
    fromX === toX ? [] : [fromX, y + lane * step, toX, y + lane * step];

/** `boxes` are the piece's, and `sizes` also has the labels of the nets that are nothing but a skip. */
export function bend(
  arrangement: Arrangement,
  sizes: Sizes,
  drawing: Drawing,
  { levels, skips }: U,
  boxes: number[],
): Drawing {
  const { problem, layers } = arrangement;
  const local = (box: number): number => boxes.indexOf(box);
  const rankOf = (box: number): number => layers.ranking.first[local(box)];
  const middleOf = (box: number, { boxY } = drawing): number =>
    boxY[local(box)] + (sizes.height[local(box)] >> 1);
  const labelled = skips.filter(({ strand }) => strand.labelled && strand.index >= problem.labelled.length);
  const labelsAt = ({ target }: Skip): number[] =>
    labelled.filter((skip) => skip.target === target).map(({ strand }) => strand.index);

  // A band for each level on the way down, one for the foot, and one for each level on the way up.
  const last = levels.length - 1;
  const before = seamsOf(arrangement, drawing);
  const [above, below] = [rankOf(levels[last].source), rankOf(levels[last].target)];
  const middle = (above + below) >> 1;
  // What lies inside the last skip is shared between the arms, but an open scope cannot flow upwards.
  const frames = problem.pinBox.filter((_, pin) => problem.pinSlot[pin] >= 0);
  const turned = Math.max(middle, ...frames.map((box) => layers.ranking.first[box])) + 1;
  const seams = [
    ...levels.slice(1).map(({ source }) => rankOf(source)),
    middle,
    turned,
    ...levels
      .slice(0, last)
      .map(({ target }) => rankOf(target))
      .reverse(),
  ].map((rank): Seam => ({ ...(before[rank] as Seam), onto: undefined }));
  const [intoFoot, outOfFoot] = [seams[last], seams[last + 1]];
  const spans = spansOf(problem, sizes, drawing, seams);
  const [down, foot, up] = [union(spans.slice(0, last + 1)), spans[last + 1], union(spans.slice(last + 2))];
  const exits = [...drawing.pinX.filter((_, pin) => problem.pinBox[pin] === BOTTOM)].sort((a, b) => b - a);
  const leaving: Seam = { y: drawing.height, next: Infinity, end: drawing.height, lanes: exits };
  const headroom = exits.length ? 2 * TURN_CLEARANCE + fan(leaving) : 0;

  const ys: number[] = [];
  levels.forEach((level, at) => {
    const [source, target] = [middleOf(level.source), middleOf(level.target)];
    const forLabels = Math.max(0, ...labelsAt(level).map((net) => sizes.labelHeight[net] + LABEL_GAP));
    const outer = levels[at - 1];
    ys.push(
      outer
        ? ys[at - 1] + Math.max(source - middleOf(outer.source), middleOf(outer.target) - target, forLabels)
        : Math.max(source, headroom + drawing.height - target, forLabels),
    );
  });
  const rowWidth = (level: Skip): number =>
    labelsAt(level).reduce((sum, net) => sum + sizes.labelWidth[net] + LABEL_GAP, 0);
  const between = Math.max(LEAST_BETWEEN, ...levels.map((level) => DESCENT + rowWidth(level) + LABEL_GAP));
  const upX = down.right + between + up.right;
  const falling = levels.map(({ source }, at): Band => ({ sign: 1, dx: 0, dy: ys[at] - middleOf(source) }));
  const rising = levels.map(({ target }, at): Band => ({ sign: -1, dx: upX, dy: ys[at] + middleOf(target) }));

  const xOf = (box: number): number => drawing.boxX[local(box)];
  const centre = (xOf(levels[last].source) + upX - xOf(levels[last].target)) / 2;
  const clear = upX - outOfFoot.lanes[0] - 2 * TURN_CLEARANCE - foot.right;
  const footX = Math.max(0, Math.floor(Math.min(centre - outOfFoot.lanes[0], clear)));
  const jog = Math.max(falling[last].dy + intoFoot.end, rising[last].dy - outOfFoot.y) + LABEL_LIFT;
  const footY = jog + fan(intoFoot) + TURN_CLEARANCE - intoFoot.y;
  const turn = footY + outOfFoot.end + LABEL_LIFT;
  // A foot wider than the arms pushes the rising one out.
  const pushed = Math.max(0, Math.ceil(-clear));
  for (const band of rising) band.dx += pushed;
  rising[last].via = turnAt(turn, TURN_SPACING);
  const bands: Band[] = [...falling, { sign: 1, dx: footX, dy: footY, via: turnAt(jog, TURN_SPACING) }];
  bands.push(...rising.toReversed());

  const height = turn + fan(outOfFoot) + TURN_CLEARANCE;
  let right = upX + pushed - up.left;
  if (exits.length) {
    // What leaves the scope goes over the rising arm, and down again.
    const dx = right + 2 * TURN_CLEARANCE - exits[exits.length - 1];
    const over = rising[0].dy - drawing.height - TURN_CLEARANCE - fan(leaving);
    seams.push(leaving);
    bands.push({ sign: 1, dx, dy: height - drawing.height, via: turnAt(over, TURN_SPACING) });
    right = Math.ceil(dx + exits[0]);
  }
  const left = Math.min(down.left, footX + foot.left);
  const bent = rearranged(problem, sizes, drawing, seams, bands, { left, right, height });

  const grown = (values: Float64Array): Float64Array =>
    Float64Array.from(sizes.labelWidth, (_, net) => values[net] ?? 0);
  const [labelX, labelY] = [grown(bent.labelX), grown(bent.labelY)];
  const yAt = ({ target }: Skip): number => ys[levels.findIndex((level) => level.target === target)];
  for (const level of levels) {
    let x = down.right + DESCENT + LABEL_GAP;
    for (const net of labelsAt(level)) {
      [labelX[net], labelY[net]] = [x, yAt(level) - LABEL_LIFT - sizes.labelHeight[net]];
      x += sizes.labelWidth[net] + LABEL_GAP;
    }
  }
  for (const skip of skips) {
    const [source, target] = [local(skip.source), local(skip.target)];
    const [from, to] = [middleOf(skip.source, bent), yAt(skip)];
    const points = [bent.boxX[source] + sizes.halfWidth[source], from];
    lineTo(points, down.right + LABEL_LIFT, from);
    const halfway = down.right + DESCENT / 2;
    points.push(halfway, from, halfway, to, down.right + DESCENT, to);
    lineTo(points, bent.boxX[target] - sizes.halfWidth[target], to);
    const { index, ends } = skip.strand;
    bent.strokes[index] ??= [];
    bent.strokes[index].push({ parent: -1, end: ends.length - 1, backward: false, points });
  }
  return { ...bent, labelX, labelY };
}
