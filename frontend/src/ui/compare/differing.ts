/** Which part of two texts differs. */

export type Parts = [same: string, differing: string, sameAgain: string];

const words = (text: string): string[] => text.match(/[\p{L}\p{N}]+|[^\p{L}\p{N}]/gu) ?? [];

/** Each text as its common start, the rest, and its common end. They part only between words. */
export function differingParts(before: string, after: string): [Parts, Parts] {
  const [a, b] = [words(before), words(after)];
  const most = Math.min(a.length, b.length);
  let [start, end] = [0, 0];
  while (start < most && a[start] === b[start]) start++;
  while (start + end < most && a.at(-1 - end) === b.at(-1 - end)) end++;
  const parts = (all: string[]): Parts => [
    all.slice(0, start).join(""),
    all.slice(start, all.length - end).join(""),
    all.slice(all.length - end).join(""),
  ];
  return [parts(a), parts(b)];
}
