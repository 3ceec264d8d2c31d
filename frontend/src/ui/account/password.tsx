/** Choosing a password. */

import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { changePassword } from "../../source/access";
import type { User } from "../../source/api-types";
import { type Entered, Field, Form } from "../common/form";
import { accountWords } from "../text/account";

const SHORTEST = 8;

export function NewPassword({ label, autofocus }: { label: string; autofocus?: boolean }): JSX.Element {
  return (
    <Field
      label={label}
      name="password"
      type="password"
      autocomplete="new-password"
      hint={accountWords.value.passwordHint(SHORTEST)}
      minLength={SHORTEST}
      autofocus={autofocus}
      required
    />
  );
}

export function RepeatedPassword(): JSX.Element {
  const label = accountWords.value.repeatPassword;
  return <Field label={label} name="repeated" type="password" autocomplete="new-password" required />;
}

export function confirmedPassword(entered: Entered): string {
  if (entered("password") !== entered("repeated")) throw new Error(accountWords.value.differ);
  return entered("password");
}

export function Password({ user }: { user: User }): JSX.Element {
  const text = accountWords.value;
  const changed = useSignal(false);
  if (!user.has_password) return <p class="muted">{text.noPassword}</p>;
  const change = async (entered: Entered): Promise<void> => {
    changed.value = false;
    await changePassword({
      current: entered("current"),
      new: confirmedPassword(entered),
      keep_tokens: !entered("revoke"),
    });
    changed.value = true;
  };
  return (
    <div class="narrow-form">
      <Form action={text.changePassword} onSubmit={change}>
        {/* Tells a password manager whose password this is. */}
        <input hidden readOnly autocomplete="username" value={user.name} />
        <Field
          label={text.currentPassword}
          name="current"
          type="password"
          autocomplete="current-password"
          required
        />
        <NewPassword label={text.newPassword} />
        <RepeatedPassword />
        <label class="check">
          <input type="checkbox" name="revoke" defaultChecked />
          {text.revokeTokens}
        </label>
      </Form>
      <p class="succeeded" role="status">
        {changed.value && text.passwordChanged}
      </p>
    </div>
  );
}
