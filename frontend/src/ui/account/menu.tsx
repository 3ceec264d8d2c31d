/** What a menu offers about one's account. */

import type { JSX } from "preact";
import { signOut } from "../../source/access";
import { urlOf } from "../../source/http";
import { visitor } from "../../source/visitor";
import { MenuItem } from "../common/menu";
import { words } from "../common/preferences";

export function AccountItems({ onError }: { onError(cause: unknown): void }): JSX.Element | null {
  if (!visitor.hasAccounts) return null;
  const text = words.value.common;
  const goTo = (path: string) => (): void => location.assign(urlOf(path));
  if (!visitor.name)
    return (
      <MenuItem
        label={text.signIn}
        onClick={goTo(`/sign-in?next=${encodeURIComponent(location.pathname + location.search)}`)}
      />
    );
  return (
    <div class="menu-section">
      <MenuItem label={text.settings} onClick={goTo("/settings")} />
      <MenuItem
        label={text.signOut}
        hint={visitor.name}
        onClick={() => signOut().then(goTo("/sign-in"), onError)}
      />
    </div>
  );
}
