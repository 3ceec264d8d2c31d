/** A size to try for a symbol, going by its name. */
export function usualSize(symbol: string): number {
  if (/batch|^[nb]$/i.test(symbol)) return 1;
  if (/channel|^c$/i.test(symbol)) return 3;
  if (/total/i.test(symbol)) return 256; // past and new tokens together
  return /height|width|^[hw]$/i.test(symbol) ? 224 : 128;
}
