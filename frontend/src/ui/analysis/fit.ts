/** The estimate of memory at another precision, and whether a device has room for it. */

import type { MemoryView } from "../../source/api-types";

/** Bits for each value. 0 leaves it as stored. */
export interface Precision {
  weights: number;
  cache: number;
}

export function atPrecision(memory: MemoryView, params: number, { weights, cache }: Precision): MemoryView {
  const { weight_bytes, kv_cache_bytes, kv_cache_bits, total_bytes } = memory;
  const newWeights = weights ? Math.ceil((params * weights) / 8) : weight_bytes;
  const share = cache && kv_cache_bits ? cache / kv_cache_bits : 1;
  const newCache = kv_cache_bytes === null ? null : Math.ceil(kv_cache_bytes * share);
  const added = newWeights - weight_bytes + (newCache ?? 0) - (kv_cache_bytes ?? 0);
  return {
    ...memory,
    weight_bytes: newWeights,
    kv_cache_bytes: newCache,
    kv_cache_formula: share === 1 ? memory.kv_cache_formula : undefined,
    total_bytes: total_bytes === null ? null : total_bytes + added,
  };
}

export type Verdict = [kind: "fits" | "mayFit" | "inPieces" | "tooLarge", bytes: number];

/** A lower bound can show that a model does not fit, and never that it does. */
export function verdict(memory: MemoryView, isPartial: boolean, room: number): Verdict {
  const kept = memory.weight_bytes + memory.constant_bytes + (memory.kv_cache_bytes ?? 0);
  const total = memory.total_bytes ?? kept;
  const isWhole = !isPartial && memory.total_bytes !== null;
  if (total <= room) return [isWhole ? "fits" : "mayFit", room - total];
  return [isWhole && kept <= room && memory.kv_cache_bytes ? "inPieces" : "tooLarge", total - room];
}
