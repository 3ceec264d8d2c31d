/** Gives sizes to a model's symbolic dimensions, and shapes to the inputs that lack them. */

import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Sizes } from "../../source/model";
import { words } from "../common/preferences";
import { dims, model, store } from "../viewer/state";
import { ShapeField } from "./shape-field";
import { analysis } from "./state";
import { usualSizes } from "./usual-size";

const MOST_SYMBOLS = 24;
/** After this many milliseconds without a key, a size counts as entered. */
const PAUSE = 700;

interface FieldProps {
  symbol: string;
  size: number | undefined;
  onSize(size: number | undefined): void;
}

/** It is written to only when its size changes, so an answer that arrives does not wipe what is being typed. */
function Field({ symbol, size, onSize }: FieldProps): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  const show = (): void => {
    if (input.current) input.current.value = `${size ?? ""}`;
  };
  useLayoutEffect(show, [size]);
  const [keys, setKeys] = useState(0);
  const enter = (): void => {
    setKeys(0);
    const field = input.current;
    const given = field?.value ? field.valueAsNumber : undefined;
    if (field?.validity.valid && given !== size) onSize(given);
  };
  // Each render, and so each key, starts the wait again.
  useEffect(() => {
    const timer = keys ? setTimeout(enter, PAUSE) : undefined;
    return () => clearTimeout(timer);
  });
  return (
    <label>
      <span title={symbol}>{symbol}</span>
      <input
        ref={input}
        type="number"
        min={0}
        max={2 ** 40}
        placeholder="?"
        readOnly={model.isEmbedded}
        onInput={() => setKeys(keys + 1)}
        onChange={({ currentTarget: field }) => field.reportValidity() && enter()}
        onBlur={({ currentTarget: field }) => field.checkValidity() || show()}
      />
    </label>
  );
}

interface Findings {
  symbols: string[];
  shapes: [name: string, shape: string][];
  errors: number;
}

/** A comparison gives both, since it has no analysis of its own. */
interface SymbolsProps {
  of?: Findings | null;
  analyse?(sizes: Sizes): Promise<Findings> | undefined;
}

export const hasSymbols = (of: Findings | null | undefined): boolean =>
  !!of && of.symbols.length + of.shapes.length > 0;

export function Symbols({
  of = analysis.value,
  analyse = (sizes) => store.value?.source.analysis(sizes),
}: SymbolsProps): JSX.Element | null {
  const trying = useSignal(false);
  const symbols = of?.symbols.slice(0, MOST_SYMBOLS) ?? [];
  const inputs = of?.shapes.slice(0, MOST_SYMBOLS) ?? [];
  if (!hasSymbols(of)) return null;
  const { costs } = words.value;
  // An exported page has the figures for one choice of sizes, whatever its address says.
  const numbers = dims.value.filter((each): each is [string, number] => typeof each[1] === "number");
  const bound = new Map(model.isEmbedded ? analysis.value?.sizes : numbers);
  const shapes = dims.value.filter(([, size]) => typeof size === "string");
  const reshape = (edited: string, shape: string | undefined): void => {
    const others = dims.value.filter(([name, size]) => name !== edited || typeof size === "number");
    dims.value = shape === undefined ? others : [...others, [edited, shape]];
  };
  const edit = (edited: string, given: number | undefined): void => {
    const sizes = symbols.flatMap((symbol): Sizes => {
      const size = symbol === edited ? given : bound.get(symbol);
      return size === undefined ? [] : [[symbol, size]];
    });
    dims.value = [...shapes, ...sizes];
  };
  /** Whether the sizes add no error to those that the model has anyway. */
  const fits = async (sizes: Sizes): Promise<boolean> =>
    analyse([...shapes, ...sizes])?.then(
      ({ errors }) => errors <= (of?.errors ?? 0),
      () => true, // asking again with these sizes shows the failure
    ) ?? true;
  const tryUsual = async (): Promise<void> => {
    if (trying.value) return;
    const before = dims.value;
    trying.value = true;
    const sizes = await usualSizes(symbols, bound, async (each) => dims.value !== before || fits(each));
    trying.value = false;
    if (dims.value === before) dims.value = [...shapes, ...sizes];
  };
  return (
    <fieldset class="symbols" aria-label={costs.symbols}>
      {inputs.map(([name, shape]) => (
        <ShapeField
          key={`shape ${name}`}
          name={name}
          shape={shape}
          onShape={(given) => reshape(name, given)}
        />
      ))}
      {symbols.map((symbol) => (
        <Field key={symbol} symbol={symbol} size={bound.get(symbol)} onSize={(size) => edit(symbol, size)} />
      ))}
      {!model.isEmbedded && symbols.some((symbol) => !bound.has(symbol)) && (
        <button type="button" aria-busy={trying.value} onClick={tryUsual}>
          {trying.value ? costs.tryingSizes : costs.trySizes}
        </button>
      )}
    </fieldset>
  );
}
