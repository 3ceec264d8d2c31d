import type { JSX } from "preact";
import { visitor } from "../../source/visitor";
import { Avatar } from "../common/avatar";
import { Brand, Preferences } from "../common/chrome";
import { MenuButton } from "../common/menu";
import { words } from "../common/preferences";
import { AccountItems } from "./menu";

export function TopBar({ onError }: { onError(cause: unknown): void }): JSX.Element {
  const { name } = visitor;
  return (
    <header class="bar">
      <Brand />
      <span class="spacer" />
      <Preferences />
      {name && (
        <MenuButton
          arrow
          label={words.value.common.account}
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
