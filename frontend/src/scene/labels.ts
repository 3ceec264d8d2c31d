/** What an edge's label says, and the room that it takes. */

import type { Tensor } from "../source/api-types";
import { LABEL } from "./content";
import { type SceneWords, shapeText } from "./format";
import { fitText, textWidth } from "./text";
import type { SceneNet } from "./types";

const WIDEST = 200;
/** Enough for a language model's logits, such as `batch×seq×262208`. */
const LEAST_AWAITED = 114;
const MOST_AWAITED = 150;
/** Inferred shapes tend to have a dimension or two more than the declared ones around them. */
const AWAITED_EXTRA = 45;
const COUNT_ROOM = 24;
const SYMBOL = /[\p{L}_][\p{L}\p{N}_]*/gu;

/** With a few words that follow its shape, such as its range in a run. */
type Noted = Tensor & { note?: string };
export type Observed = (tensor: Tensor) => Noted;

/** Of tensors that travel together, the one whose shape says most: the first with the most dimensions. */
const mainTensor = ({ tensors }: SceneNet): Noted =>
  tensors.reduce((main, each) => ((each.shape?.length ?? 0) > (main.shape?.length ?? 0) ? each : main));

export const isInferred = (net: SceneNet): boolean => !!mainTensor(net).inferred;

const shapesOf = (nets: SceneNet[]): NonNullable<Tensor["shape"]>[] =>
  nets.map((net) => mainTensor(net).shape ?? []);

/** The shape and the number of several tensors, if there is room for both. */
function bundleText(net: SceneNet, shape: string, room: number, words: SceneWords): string {
  const { tensors } = net;
  const main = `${mainTensor(net).shape}`;
  const text = `${shape}${tensors.every((each) => `${each.shape}` === main) ? "" : ", …"} (${tensors.length})`;
  return shape && textWidth(text, LABEL) <= room ? text : words.tensors(tensors.length);
}

/** `batch_size` as `batch` and `sequence_length` as `seq`, unless two symbols would look the same. */
function shortSymbols(nets: SceneNet[]): Map<string, string> {
  const sizes = new Set(shapesOf(nets).flat());
  const symbols = new Set(
    [...sizes].flatMap((size) => (typeof size === "string" && size.match(SYMBOL)) || []),
  );
  const short = [...symbols].map((symbol) => {
    const word = symbol.split("_")[0];
    return [
      symbol,
      symbol.length <= 6 || !word ? symbol : word.length > 6 ? word.slice(0, 3) : word,
    ] as const;
  });
  const uses = new Map<string, number>();
  for (const [, word] of short) uses.set(word, (uses.get(word) ?? 0) + 1);
  return new Map(short.filter(([, word]) => uses.get(word) === 1));
}

/** Labels each net, in at most the width that `roomOf` gives it. */
export function addLabels(nets: SceneNet[], words: SceneWords, roomOf = (_net: number) => WIDEST): void {
  const symbols = shortSymbols(nets);
  const shortened = (size: string | number | null) =>
    typeof size === "string" ? size.replace(SYMBOL, (symbol) => symbols.get(symbol) ?? symbol) : size;
  nets.forEach((net, index) => {
    const { container, shape, note } = mainTensor(net);
    const room = net.control ? 0 : roomOf(index);
    const own = container ?? shapeText(shape?.map(shortened) ?? null, words);
    const text = net.tensors.length > 1 ? bundleText(net, own, room, words) : note ? `${own} · ${note}` : own;
    net.label = room ? fitText(text, LABEL, room) : "";
    net.room = Math.ceil(textWidth(net.label, LABEL));
  });
}

const isAwaited = ({ control, tensors }: SceneNet): boolean =>
  !control && tensors.some(({ shape, container }) => !container && (!shape || shape.includes(null)));

/** Keeps room for the shapes that analysis has yet to find, going by a typical one of those declared. */
export function awaitLabels(nets: SceneNet[]): void {
  const declared = nets.filter((net) => net.room && !isAwaited(net)).map((net) => net.room);
  const typical = declared.sort((a, b) => a - b)[declared.length >> 1] ?? 0;
  const room = Math.min(MOST_AWAITED, Math.max(LEAST_AWAITED, typical + AWAITED_EXTRA));
  for (const net of nets.filter(isAwaited))
    net.room = Math.max(net.room, room + (net.tensors.length > 1 ? COUNT_ROOM : 0));
}
