/** Views that are kept under a name. */

import type { JSX } from "preact";
import type { SavedView } from "../../source/api-types";
import { deleteView, listViews, saveView } from "../../source/notes";
import { mayEdit, visitor } from "../../source/visitor";
import { Dialog } from "../common/chrome";
import { type Entered, Failure, Field, Form } from "../common/form";
import { Icon, IconButton } from "../common/icon";
import { PageLink } from "../common/page-link";
import { words } from "../common/preferences";
import { useLoaded } from "../common/requests";
import { formWords } from "../text/forms";
import { teamWords } from "../text/team";
import { goToQuery } from "../viewer/address";
import { currentQuery } from "../viewer/history";
import { model } from "../viewer/state";

export function ViewsDialog({ onClose }: { onClose(): void }): JSX.Element {
  const text = teamWords.value;
  const views = useLoaded(() => listViews(model.id));
  const save = (entered: Entered): Promise<void> =>
    saveView(model.id, { name: entered("name").trim(), query: currentQuery() }).then(views.reload);
  const row = ({ id, name, query, author, deletable }: SavedView): JSX.Element => (
    <li key={id}>
      <Icon name="bookmark" />
      <PageLink
        class="spacer"
        href={`${location.pathname}?${query}`}
        onFollow={() => {
          onClose();
          void goToQuery(query);
        }}
      >
        {name}
      </PageLink>
      <span class="muted">{author}</span>
      {deletable ? (
        <IconButton
          icon="trash"
          label={text.deleteNamed(name)}
          onClick={() => views.remove(id, () => deleteView(model.id, id))}
        />
      ) : (
        <span class="button-room" />
      )}
    </li>
  );
  return (
    <Dialog title={words.value.commands.views} onClose={onClose}>
      <div class="dialog-body wide">
        <p class="muted">{text.viewsLead}</p>
        {mayEdit(visitor.role) && (
          <Form look="row" action={formWords.value.save} onSubmit={save}>
            <Field label={text.viewName} name="name" required autofocus />
          </Form>
        )}
        {views.error && <Failure text={views.error} />}
        <ul class="rows">{views.value?.map(row)}</ul>
        {views.value?.length === 0 && <p class="muted">{text.noViews}</p>}
      </div>
    </Dialog>
  );
}
