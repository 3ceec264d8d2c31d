/** Links that show the model to someone who is no member of its project. */

import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import type { Share } from "../../source/api-types";
import { urlOf } from "../../source/http";
import { createShare, listShares, revokeShare } from "../../source/notes";
import { Dialog } from "../common/chrome";
import { Choice, type Entered, Failure, Form, Secret } from "../common/form";
import { Icon } from "../common/icon";
import { words } from "../common/preferences";
import { useLoaded } from "../common/requests";
import { timeText } from "../common/when";
import { formWords } from "../text/forms";
import { teamWords } from "../text/team";
import { currentQuery } from "../viewer/history";
import { model } from "../viewer/state";

const DAYS = [1, 7, 30, 90, 365];

export function ShareDialog({ onClose }: { onClose(): void }): JSX.Element {
  const text = teamWords.value;
  const shares = useLoaded(() => listShares(model.id));
  const fresh = useSignal<Share | null>(null);
  const create = async (entered: Entered): Promise<void> => {
    fresh.value = await createShare(model.id, { days: Number(entered("days")), query: currentQuery() });
    await shares.reload();
  };
  const revoke = async (id: string): Promise<void> => {
    await revokeShare(model.id, id);
    if (fresh.value?.id === id) fresh.value = null;
  };
  const row = ({ id, author, expires, suspended }: Share): JSX.Element => (
    <li key={id}>
      <Icon name="link" />
      <div class="spacer">
        {suspended ? text.suspended : text.until(timeText(expires))}{" "}
        {id === fresh.value?.id && <span class="tag accent">{text.new}</span>}
        {author && <p class="muted">{text.madeBy(author)}</p>}
      </div>
      <button type="button" onClick={() => shares.remove(id, () => revoke(id))}>
        {formWords.value.revoke}
      </button>
    </li>
  );
  return (
    <Dialog title={`${words.value.commands.share} · ${model.name}`} onClose={onClose}>
      <div class="dialog-body wide">
        <p class="muted">{text.shareLead}</p>
        <Form look="row" action={text.createLink} onSubmit={create}>
          <Choice
            label={text.lasts}
            name="days"
            options={DAYS.map((days) => [`${days}`, text.days(days)])}
            initial="7"
          />
        </Form>
        {fresh.value?.path && (
          <Secret
            label={text.newLink}
            value={location.origin + urlOf(fresh.value.path)}
            hint={text.linkOnce}
          />
        )}
        {shares.error && <Failure text={shares.error} />}
        <ul class="rows">{shares.value?.map(row)}</ul>
        {shares.value?.length === 0 && <p class="muted">{text.noLinks}</p>}
      </div>
    </Dialog>
  );
}
