/** Sizes to try for symbols, going by their names. */

import type { Sizes } from "../../source/model";

const LONGEST = 128;

const isTotal = (symbol: string): boolean => /total/i.test(symbol);
const isPast = (symbol: string): boolean => /past/i.test(symbol) && !/encoder/i.test(symbol);
const isNew = (symbol: string): boolean => /seq|len|tok/i.test(symbol) && !/total|past|encoder/i.test(symbol);

/** Of what is not a length. */
function fixedSize(symbol: string): number | undefined {
  if (/batch|^[nb]$/i.test(symbol)) return 1;
  if (/channel|^c$/i.test(symbol)) return 3;
  return /height|width|^[hw]$/i.test(symbol) ? 224 : undefined;
}

function guess(symbols: string[], bound: ReadonlyMap<string, number>, length: number): Sizes {
  const sizes = new Map(symbols.map((symbol) => [symbol, bound.get(symbol) ?? fixedSize(symbol) ?? length]));
  // A decoder's mask covers its past and its new tokens.
  const [total, past, fresh] = [isTotal, isPast, isNew].map((is) => symbols.find(is));
  const sizeOf = (symbol?: string): number => sizes.get(symbol ?? "") ?? 0;
  if (total && fresh) {
    if (!bound.has(total)) sizes.set(total, sizeOf(past) + sizeOf(fresh));
    else if (!bound.has(fresh)) {
      const before = past && !bound.has(past) ? sizeOf(total) - length : sizeOf(past);
      sizes.set(fresh, Math.max(1, sizeOf(total) - Math.max(0, before)));
    }
    if (past && !bound.has(past)) sizes.set(past, Math.max(0, sizeOf(total) - sizeOf(fresh)));
  }
  return [...sizes];
}

/**
 * Sizes for the symbols that have none. A model may take only short inputs, so lengths are halved
 * until `fits` accepts them. If it accepts none, the first guess is as good as any.
 */
export async function usualSizes(
  symbols: string[],
  bound: ReadonlyMap<string, number>,
  fits: (sizes: Sizes) => Promise<boolean>,
): Promise<Sizes> {
  const tried = new Set<string>();
  for (let length = LONGEST; length >= 1; length /= 2) {
    const sizes = guess(symbols, bound, length);
    if (!tried.has(`${sizes}`) && (await fits(sizes))) return sizes;
    tried.add(`${sizes}`);
  }
  return guess(symbols, bound, LONGEST);
}
