import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { createToken, listTokens, revokeToken } from "../../source/access";
import type { Token } from "../../source/api-types";
import { urlOf } from "../../source/http";
import { Alert } from "../common/chrome";
import { type Entered, Field, Form, FormDialog, Secret } from "../common/form";
import { Icon } from "../common/icon";
import { useLoaded } from "../common/requests";
import { dateText, timeText } from "../common/when";
import { accountWords } from "../text/account";
import { formWords } from "../text/forms";

export function Tokens(): JSX.Element {
  const [text, form] = [accountWords.value, formWords.value];
  const tokens = useLoaded(listTokens);
  const [fresh, doomed] = [useSignal<Token | null>(null), useSignal<Token | null>(null)];
  const create = async (entered: Entered): Promise<void> => {
    fresh.value = await createToken(entered("label").trim());
    await tokens.reload();
  };
  const ask = (token: Token | null) => (): void => {
    doomed.value = token;
  };
  const revoke = async ({ id }: Token): Promise<void> => {
    await revokeToken(id);
    if (fresh.value?.id === id) fresh.value = null;
    await tokens.reload();
  };
  const revoking = doomed.value;
  return (
    <>
      <p class="muted">{text.tokensLead}</p>
      <pre class="command">{`OPSCOPE_TOKEN=… opscope push model.onnx --server ${location.origin}${urlOf("")}`}</pre>
      <Form look="row" action={text.createToken} onSubmit={create}>
        <Field label={text.tokenLabel} name="label" placeholder={text.tokenExample} required />
      </Form>
      {fresh.value?.secret && (
        <Secret label={text.newToken} value={fresh.value.secret} hint={text.tokenOnce} />
      )}
      {tokens.error && <Alert text={tokens.error} />}
      <ul class="rows">
        {tokens.value?.map((token) => (
          <li key={token.id}>
            <Icon name="key" />
            <div class="spacer">
              <strong>{token.label}</strong>
              <p class="muted">
                {text.created(dateText(token.created))} ·{" "}
                {token.used ? text.used(timeText(token.used)) : text.unused}
              </p>
            </div>
            <button type="button" aria-label={form.revokeNamed(token.label)} onClick={ask(token)}>
              {form.revoke}
            </button>
          </li>
        ))}
      </ul>
      {revoking && (
        <FormDialog
          danger
          title={form.revoke}
          action={form.revoke}
          onSubmit={() => revoke(revoking)}
          onClose={ask(null)}
        >
          <p>{text.confirmRevoke(revoking.label)}</p>
        </FormDialog>
      )}
    </>
  );
}
