/** Finds the pieces of a file that the server wants. Which those are is all the server's knowledge. */

import type { WantedWalk } from "./api-types";

export type Range = [offset: number, length: number];
export type Read = (offset: number, length: number) => Promise<Uint8Array>;

const WINDOW_BYTES = 2 ** 16;
const LONGEST_FIELD_HEAD = 20;
const [VARINT, FIXED64, BYTES, FIXED32] = [0, 1, 2, 5];
const [TENSOR, TEXT] = [-1, -2];
const [TEXT_SAMPLE_BYTES, TAB] = [1024, 9];

/** In order, with those that touch joined. */
export function merged(ranges: Range[]): Range[] {
  const found: Range[] = [];
  for (const [offset, length] of [...ranges].sort((a, b) => a[0] - b[0])) {
    const last = found.at(-1);
    if (last && offset <= last[0] + last[1]) last[1] = Math.max(last[1], offset + length - last[0]);
    else if (length > 0) found.push([offset, length]);
  }
  return found;
}

/**
 * All of a protobuf message but its large tensors, as `parsing/pieces.py` finds it. The walk ends at any
 * damage, and keeps nothing past that: it could be weights.
 */
export async function walked(
  read: Read,
  { start, end, layout }: WantedWalk,
  small: number,
): Promise<Range[]> {
  const kept: Range[] = [];
  const open = [{ end, kinds: layout[0] }];
  let [window, windowStart, at, keptFrom]: [Uint8Array, number, number, number] = [
    new Uint8Array(),
    0,
    start,
    start,
  ];
  const varint = (): number => {
    let value = 0;
    for (let scale = 1; scale < 2 ** 70; scale *= 128) {
      const byte = window[at++ - windowStart];
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    return Number.NaN;
  };
  for (let message = open.at(-1); message; message = open.at(-1)) {
    if (at === message.end) {
      open.pop();
      continue;
    }
    if (Math.min(at + LONGEST_FIELD_HEAD, end) > windowStart + window.length)
      [window, windowStart] = [await read(at, WINDOW_BYTES), at];
    const tag = varint();
    const kind = tag >= 8 ? tag % 8 : Number.NaN;
    const value = kind === VARINT || kind === BYTES ? varint() : 0;
    const size = { [VARINT]: 0 * value, [FIXED64]: 8, [BYTES]: value, [FIXED32]: 4 }[kind] ?? Number.NaN;
    if (!(at + size <= message.end)) break;
    const inner = size > small ? message.kinds[tag] : undefined;
    // Such a file is of another format than was thought, and may have its weights here.
    if (inner === TEXT && (await read(at, Math.min(size, TEXT_SAMPLE_BYTES))).some((byte) => byte < TAB))
      break;
    if (inner === TENSOR) {
      kept.push([keptFrom, at - keptFrom]);
      keptFrom = at + size;
    }
    if (inner === undefined || inner < 0) at += size;
    else open.push({ end: at + size, kinds: layout[inner] });
  }
  return [...kept, [keptFrom, Math.min(at, end) - keptFrom]];
}
