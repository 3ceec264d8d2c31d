/** The accounts of a server, for its administrators. */

import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { addUser, editUser, listUsers } from "../../source/access";
import type { User, UserEdit } from "../../source/api-types";
import { visitor } from "../../source/visitor";
import { Avatar } from "../common/avatar";
import { Alert } from "../common/chrome";
import { type Entered, Field, FormDialog } from "../common/form";
import { Icon } from "../common/icon";
import { MenuButton, MenuItem } from "../common/menu";
import { useLoaded } from "../common/requests";
import { accountWords } from "../text/account";
import { formWords } from "../text/forms";
import { NewPassword } from "./password";

function Row(props: {
  user: User;
  onEdit(edit: UserEdit): void;
  onPassword(): void;
  onDisable(): void;
}): JSX.Element {
  const [text, form] = [accountWords.value, formWords.value];
  const { name, admin, disabled, has_password } = props.user;
  return (
    <li>
      <Avatar name={name} />
      <span class="spacer">
        {name} {name === visitor.name && <span class="tag">{form.you}</span>}
      </span>
      {!has_password && <span class="tag">{text.sso}</span>}
      {admin && <span class="tag accent">{text.administrator}</span>}
      {disabled && <span class="tag alarm">{text.disabled}</span>}
      {name === visitor.name ? (
        <span class="button-room" />
      ) : (
        <MenuButton label={form.actionsFor(name)} face={<Icon name="more" />}>
          <MenuItem label={`${text.setPassword}…`} onClick={props.onPassword} />
          <MenuItem
            label={admin ? text.demote : text.promote}
            onClick={() => props.onEdit({ admin: !admin })}
          />
          <MenuItem
            label={disabled ? text.enable : `${text.disable}…`}
            onClick={disabled ? () => props.onEdit({ disabled: false }) : props.onDisable}
          />
        </MenuButton>
      )}
    </li>
  );
}

export function Users(): JSX.Element {
  const [text, form] = [accountWords.value, formWords.value];
  const users = useLoaded(listUsers);
  const dialog = useSignal<{ to: "add" } | { to: "reset" | "disable"; user: User } | null>(null);
  const show = (which: typeof dialog.value) => (): void => {
    dialog.value = which;
  };
  const add = (entered: Entered): Promise<void> =>
    addUser({ name: entered("name").trim(), password: entered("password"), admin: !!entered("admin") }).then(
      users.reload,
    );
  const open = dialog.value;
  return (
    <>
      <div class="lead-row">
        <p class="muted spacer">{text.usersLead}</p>
        <button type="button" class="primary" onClick={show({ to: "add" })}>
          {text.addUser}
        </button>
      </div>
      {users.error && <Alert text={users.error} />}
      <ul class="rows">
        {users.value?.map((user) => (
          <Row
            key={user.name}
            user={user}
            onEdit={(edit) => users.change(() => editUser(user.name, edit))}
            onPassword={show({ to: "reset", user })}
            onDisable={show({ to: "disable", user })}
          />
        ))}
      </ul>
      {open?.to === "add" && (
        <FormDialog title={text.addUser} action={form.add} onSubmit={add} onClose={show(null)}>
          <Field label={form.userName} name="name" required autofocus />
          <NewPassword label={text.password} />
          <label class="check">
            <input type="checkbox" name="admin" />
            {text.administrator}
          </label>
        </FormDialog>
      )}
      {open?.to === "disable" && (
        <FormDialog
          danger
          title={text.disable}
          action={text.disable}
          onSubmit={() => editUser(open.user.name, { disabled: true }).then(users.reload)}
          onClose={show(null)}
        >
          <p>{text.confirmDisable(open.user.name)}</p>
        </FormDialog>
      )}
      {open?.to === "reset" && (
        <FormDialog
          title={`${text.setPassword} · ${open.user.name}`}
          action={form.save}
          onSubmit={(entered) =>
            editUser(open.user.name, { password: entered("password") }).then(users.reload)
          }
          onClose={show(null)}
        >
          <p>{text.resetEnds(open.user.name)}</p>
          <NewPassword label={text.newPassword} autofocus />
        </FormDialog>
      )}
    </>
  );
}
