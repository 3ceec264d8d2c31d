/** Gives sizes to a model's symbolic dimensions. */

import type { JSX } from "preact";
import type { Sizes } from "../../source/model";
import { words } from "../common/preferences";
import { dims } from "../viewer/state";
import { analysis } from "./state";
import { usualSize } from "./usual-size";

const MOST_SYMBOLS = 24;

/** An answer that arrives while someone types in the next field must not wipe it. */
const showing =
  (size: number | undefined) =>
  (input: HTMLInputElement | null): void => {
    if (input && input !== document.activeElement) input.value = `${size ?? ""}`;
  };

/** `of` is for a comparison, which has no analysis of its own. */
export function Symbols({ of = analysis.value }: { of?: { symbols: string[] } | null }): JSX.Element | null {
  const symbols = of?.symbols.slice(0, MOST_SYMBOLS);
  if (!symbols?.length) return null;
  const { costs } = words.value;
  const bound = new Map(dims.value);
  const bind = (sizeOf: (symbol: string) => number | undefined): void => {
    dims.value = symbols.flatMap((symbol): Sizes => {
      const size = sizeOf(symbol);
      return size === undefined ? [] : [[symbol, size]];
    });
  };
  const edit = (edited: string, input: HTMLInputElement): void => {
    if (!input.reportValidity()) return;
    bind((symbol) => (symbol !== edited ? bound.get(symbol) : input.value ? input.valueAsNumber : undefined));
  };
  return (
    <fieldset class="symbols" aria-label={costs.symbols}>
      {symbols.map((symbol) => (
        <label key={symbol}>
          <span title={symbol}>{symbol}</span>
          <input
            type="number"
            min={0}
            max={2 ** 40}
            placeholder="?"
            ref={showing(bound.get(symbol))}
            onChange={(event) => edit(symbol, event.currentTarget)}
          />
        </label>
      ))}
      {symbols.some((symbol) => !bound.has(symbol)) && (
        <button type="button" onClick={() => bind((symbol) => bound.get(symbol) ?? usualSize(symbol))}>
          {costs.trySizes}
        </button>
      )}
    </fieldset>
  );
}
