import type { JSX } from "preact";
import { THEMES } from "../../paint/theme";
import { themeName } from "./preferences";

/** A person's initial, in a colour that their name always gets. */
export function Avatar({ name }: { name: string }): JSX.Element {
  const { classes } = THEMES[themeName.value];
  const letters = [...name];
  const sum = letters.reduce((total, letter) => total + (letter.codePointAt(0) ?? 0), 0);
  const { fill, text } = classes[sum % classes.length];
  return (
    <span
      class="avatar"
      aria-hidden="true"
      data-initial={letters[0]}
      style={{ background: fill, color: text }}
    />
  );
}
