/** Measures text from a table, so that a scene is the same with or without a browser. */

import { BOLD, EXTRA, REGULAR } from "./font-widths";

export interface Font {
  size: number;
  bold: boolean;
}

const ASCII_COUNT = 95;
const FIRST_WIDE_CODE = 0x2e80; // CJK and emoji, which are about one em wide

function advance(character: string, widths: number[]): number {
  const code = character.charCodeAt(0);
  if (code >= 32 && code < 32 + ASCII_COUNT) return widths[code - 32];
  const extra = EXTRA.indexOf(character);
  if (extra >= 0) return widths[ASCII_COUNT + extra];
  return code >= FIRST_WIDE_CODE ? 104 : 68;
}

export function textWidth(text: string, font: Font): number {
  const widths = font.bold ? BOLD : REGULAR;
  let total = 0;
  for (const character of text) total += advance(character, widths);
  return (total * font.size) / 100;
}

const LONGEST_SHOWN = 200;
const LONGEST_NUMBER = 10;

/** One line no wider than `width`. The middle goes, since names often differ only at their ends. */
export function fitText(text: string, font: Font, width: number): string {
  const ends =
    text.length > 2 * LONGEST_SHOWN ? text.slice(0, LONGEST_SHOWN) + text.slice(-LONGEST_SHOWN) : text;
  const line = ends.replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, " ");
  if (textWidth(line, font) <= width) return line;
  const characters = [...line];
  let room = width - textWidth("…", font);
  let head = 0;
  let tail = characters.length;
  while (head < tail) {
    const fromHead = head <= 1.5 * (characters.length - tail);
    room -= textWidth(characters[fromHead ? head : tail - 1], font);
    if (room < 0) break;
    if (fromHead) head++;
    else tail--;
  }
  // Part of a number would read as another number.
  const isInNumber = (at: number): boolean => /^\d\d$/.test(`${characters[at - 1]}${characters[at]}`);
  for (let left = LONGEST_NUMBER; left && isInNumber(head); left--) head--;
  for (let left = LONGEST_NUMBER; left && isInNumber(tail); left--) tail++;
  return `${characters.slice(0, head).join("")}…${characters.slice(tail).join("")}`;
}
