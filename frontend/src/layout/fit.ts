/** Chooses the folds that let a picture be largest in a given room. */

import { foldCost, foldsWithin } from "./columns";
import type { Folding, Scope } from "./scopes";
import type { LayoutInput, Room } from "./types";

/** Each try allows columns this much of the length of the last. */
const STEP = 0.92;
const MOST_TRIES = 16;
/** What a fold with one net must gain, to be worth following. Inside a scope it must gain that twice. */
const FOLD_GAIN = 1.1;
/** On a screen, a picture that does not fit is worth this much, and is not folded if it stays over this long. */
const OVERFLOWING = 0.7;
const LONGEST_FOLDED = 1.6;
/** One that stays too long anyway may reach into the screen's margin, until this much of its width fits. */
const OVERHANGING = 0.97;
/** What a picture is worth that leaves nearly all of the room's width empty. */
const NARROW = 0.72;
/** What each scope's title and border add to the length of what it holds. */
const FRAME = 44;

/** A larger picture would not come to fit by being drawn tightly. */
const MOST_TIGHTENED = 80;

interface Fit {
  scopes: Scope[];
  /** How many times it would fit the room: whole, and across the flow. */
  zoom: number;
  wide: number;
}

/** `draw` draws all scopes. Side paths bend to save width only where that helps a picture to fit its screen. */
export function bestFit(
  input: LayoutInput,
  room: Room,
  draw: (folding?: Folding, tight?: boolean) => Scope[],
): Scope[] {
  const loose = bestFolding(input, room, draw);
  if (loose.zoom >= 1 || !room.scrolls || input.boxes.length > MOST_TIGHTENED) return loose.scopes;
  const tight = bestFolding(input, room, (folding) => draw(folding, true));
  return (tight.zoom >= 1 || (loose.wide < 1 && tight.wide > loose.wide) ? tight : loose).scopes;
}

function bestFolding(
  { boxes, direction }: LayoutInput,
  { width, height, ample, scrolls }: Room,
  draw: (folding?: Folding) => Scope[],
): Fit {
  const [across, along] = direction === "down" ? [width, height] : [height, width];
  const depth = new Int32Array(boxes.length + 1);
  boxes.forEach(({ parent }, box) => {
    depth[box] = 1 + (parent < 0 ? 0 : depth[parent]);
  });
  const zoomsOf = (scopes: Scope[]): [number, number] => {
    const { halfWidth, height } = scopes[boxes.length];
    return [across / (2 * halfWidth), along / height];
  };
  const worth = (wide: number, long: number): number => {
    const zoom = Math.min(wide, long, ample);
    const filled = Math.min(1, NARROW + zoom / wide / 2);
    return zoom * filled * (scrolls && zoom < 1 ? OVERFLOWING : 1);
  };

  const unfolded = draw();
  const plain = zoomsOf(unfolded);
  let best = { scopes: unfolded, zoom: Math.min(...plain), wide: plain[0] };
  let most = worth(...plain);
  // Columns of this length would have the shape of the room, if each were as wide as the picture is now.
  const snug = along / Math.sqrt(plain[0] * plain[1]);
  let limit = Math.min((STEP * along) / plain[1], scrolls ? LONGEST_FOLDED * along : 1.5 * snug);
  if (plain[0] <= plain[1] || plain[1] >= ample) return best;
  for (let tries = 0; tries < MOST_TRIES; tries++, limit *= STEP) {
    let cost = 0;
    const scopes = draw((scope, _boxes, height, possible) => {
      const allowed = limit - FRAME * depth[scope];
      const folds = height > allowed ? foldsWithin(possible(), height, allowed) : [];
      for (const fold of folds) cost += foldCost(fold) * (depth[scope] ? 2 : 1);
      return folds;
    });
    const [wide, long] = zoomsOf(scopes);
    const leastWide = Math.min(long < OVERHANGING ? OVERHANGING : 1, plain[0]);
    const isUsable = !scrolls || (wide >= leastWide && long >= 1 / LONGEST_FOLDED);
    // Far from fitting, each further fold is hardly noticed.
    const value = worth(wide, long) / FOLD_GAIN ** Math.min(cost, 2.5 + cost / 8);
    if (isUsable && value > most) [best, most] = [{ scopes, zoom: Math.min(wide, long), wide }, value];
    // Any limit between this picture's length and its own would give it again.
    limit = Math.min(limit, along / long);
    if (long >= ample || wide < 0.7 * Math.max(most, scrolls ? 1 : 0)) break;
  }
  return best;
}

/** Folds again where an earlier picture did, as far as that is still possible. */
export function foldsBefore(starts: number[]): Folding {
  const wanted = new Set(starts);
  return (_scope, boxes, _height, possible) =>
    boxes.some((box) => wanted.has(box))
      ? possible().filter((fold) => fold.boxes.some((box) => wanted.has(boxes[box])))
      : [];
}
