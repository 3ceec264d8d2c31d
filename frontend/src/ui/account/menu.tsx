/** The signed-in person's menu, and the bar that holds it. */

import type { JSX } from "preact";
import { signOut } from "../../source/access";
import { urlOf } from "../../source/http";
import { visitor } from "../../source/visitor";
import { Avatar } from "../common/avatar";
import { Brand, Preferences } from "../common/chrome";
import { MenuButton, MenuItem } from "../common/menu";
import { formWords } from "../text/forms";

interface Props {
  onError(cause: unknown): void;
}

export function AccountItems({ onError }: Props): JSX.Element | null {
  if (!visitor.name) return null;
  const text = formWords.value;
  const leave = (): Promise<void> => signOut().then(() => location.assign(urlOf("/sign-in")), onError);
  return (
    <div class="menu-section">
      <MenuItem label={text.settings} onClick={() => location.assign(urlOf("/settings"))} />
      <MenuItem label={text.signOut} hint={visitor.name} onClick={leave} />
    </div>
  );
}

export function TopBar({ onError }: Props): JSX.Element {
  const { name } = visitor;
  return (
    <header class="bar">
      <Brand />
      <span class="spacer" />
      <Preferences />
      {name && (
        <MenuButton
          label={formWords.value.account}
          face={
            <>
              <Avatar name={name} />
              <span class="user-name">{name}</span>
            </>
          }
        >
          <AccountItems onError={onError} />
        </MenuButton>
      )}
    </header>
  );
}
