/** Gives a shape to an input whose file has none. */

import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { shapeOf } from "../../source/shapes";
import { words } from "../common/preferences";
import { model } from "../viewer/state";

interface ShapeFieldProps {
  name: string;
  shape: string;
  onShape(shape: string | undefined): void;
}

export function ShapeField({ name, shape, onShape }: ShapeFieldProps): JSX.Element {
  const { costs } = words.value;
  const input = useRef<HTMLInputElement>(null);
  const show = (): void => {
    input.current?.setCustomValidity("");
    if (input.current) input.current.value = shape.replaceAll(",", ", ");
  };
  useLayoutEffect(show, [shape]);
  return (
    <label>
      <span title={name}>{name}</span>
      <input
        ref={input}
        class="shape"
        aria-label={costs.shapeOf(name)}
        placeholder={costs.shapeExample}
        spellcheck={false}
        readOnly={model.isEmbedded}
        onInput={({ currentTarget: field }) => field.setCustomValidity("")}
        onChange={({ currentTarget: field }) => {
          const typed = shapeOf(field.value);
          field.setCustomValidity(typed || !field.value.trim() ? "" : costs.notAShape);
          if (field.reportValidity()) onShape(typed ?? undefined);
        }}
        onBlur={({ currentTarget: field }) => (field.value && field.checkValidity()) || show()}
      />
    </label>
  );
}
