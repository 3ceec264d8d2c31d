/** The buttons and menu items that run commands. */

import type { JSX } from "preact";
import { IconButton } from "../common/icon";
import { MenuItem } from "../common/menu";
import { words } from "../common/preferences";
import { COMMANDS, type CommandName, keyText, run } from "./commands";

export { MenuButton, MenuItem } from "../common/menu";

export function CommandButton({ name }: { name: CommandName }): JSX.Element {
  const { icon = "help", action, checked } = COMMANDS[name];
  const label = words.value.commands[name];
  return (
    <IconButton
      icon={icon}
      label={label}
      hint={keyText(name)}
      pressed={checked?.()}
      disabled={!action()}
      onClick={() => run(name)}
    />
  );
}

/** The items of those commands that apply now. */
export function CommandItems({ names }: { names: CommandName[] }): JSX.Element {
  const items = names
    .filter((name) => COMMANDS[name].action())
    .map((name) => (
      <MenuItem
        key={name}
        label={words.value.commands[name]}
        hint={keyText(name)}
        checked={COMMANDS[name].checked?.()}
        onClick={() => run(name)}
      />
    ));
  return <div class="menu-section">{items}</div>;
}
