/** Which members of a repeat differ: a strip with one mark for each, and a key to it. */

import type { Box } from "../source/api-types";
import type { SceneWords } from "./format";
import { type Font, fitText, textWidth } from "./text";

export const KEY_FONT: Font = { size: 12, bold: false };
export const STRIP_HEIGHT = 10;
export const KEY_ROW = 15;
/** The room of the sample before a key's text. */
export const KEY_INDENT = 12;

const MARK = 7;
const WIDEST_STRIP = 168;
const WIDEST_LABEL = 210;
const MOST_KEYS = 4;

export interface Strip {
  /** Each member's variant; 0 is the usual one. */
  members: number[];
  width: number;
  /** Without a variant, it stands for all that are not listed. */
  key: { variant: number | null; text: string }[];
}

export const variantText = (label: string, words: SceneWords): string =>
  fitText(words.title(label), KEY_FONT, WIDEST_LABEL);

export function stripOf(members: number[], label: (variant: number) => string, words: SceneWords): Strip {
  const counts = new Map<number, number>();
  for (const variant of members) counts.set(variant, (counts.get(variant) ?? 0) + 1);
  const all = [...counts].sort(([a], [b]) => a - b);
  const listed = all.length > MOST_KEYS ? all.slice(0, MOST_KEYS - 1) : all;
  const key: Strip["key"] = listed.map(([variant, count]) => ({
    variant,
    text: `${count} × ${variantText(label(variant), words)}`,
  }));
  const rest = listed.reduce((left, [, count]) => left - count, members.length);
  if (rest) key.push({ variant: null, text: words.more(rest) });
  return { members, width: Math.min(members.length * MARK, WIDEST_STRIP), key };
}

export const stripOfRepeat = ({ pattern }: Box, words: SceneWords): Strip | undefined =>
  pattern && stripOf(pattern.members, (variant) => pattern.labels[variant], words);

/** Of the members that an open repeat does not show. */
export function stripOfMembers(members: Box[], words: SceneWords): Strip | undefined {
  const variants = members.flatMap(({ variant }) => (variant ? [variant] : []));
  if (!variants.length) return undefined;
  const labels = new Map(variants);
  const numbers = variants.map(([number]) => number);
  return stripOf(numbers, (variant) => labels.get(variant) ?? "", words);
}

/** The room that a strip and its key take in a closed box. */
export const stripSize = ({ width, key }: Strip): [width: number, height: number] => [
  Math.max(width, ...key.map(({ text }) => KEY_INDENT + textWidth(text, KEY_FONT))),
  STRIP_HEIGHT + key.length * KEY_ROW + 6,
];

/** What a member of such a repeat, or a scope of convolutions, says on its upper edge. */
export function tagsOf(box: Box, isOpen: boolean, words: SceneWords): { text: string; variant?: number }[] {
  const { variant, resolution } = box;
  return [
    ...(variant ? [{ text: variantText(variant[1], words), variant: variant[0] }] : []),
    ...(resolution && !isOpen ? [{ text: resolution.join("×") }] : []),
  ];
}
