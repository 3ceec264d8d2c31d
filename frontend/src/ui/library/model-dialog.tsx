/** Editing what the library says about a model. The viewer uses it too. */

import type { JSX } from "preact";
import type { ModelEdit, ModelItem } from "../../source/api-types";
import { editModel, listProjects } from "../../source/catalogue";
import { mayEdit, mayTakeOut } from "../../source/visitor";
import { Choice, type Entered, Field, FormDialog, LongField } from "../common/form";
import { useLoaded } from "../common/requests";
import { formWords } from "../text/forms";

/** Chinese keyboards type commas of their own. */
const tagsIn = (text: string): string[] =>
  [...new Set(text.split(/[,，、]/).map((tag) => tag.trim()))].filter(Boolean);

interface Props {
  model: ModelItem;
  onSaved(model: ModelItem): unknown;
  onClose(): void;
}

export function ModelDialog({ model, onSaved, onClose }: Props): JSX.Element {
  const text = formWords.value;
  const projects = useLoaded(listProjects).value?.filter(({ role }) => mayEdit(role)) ?? [];
  const before = {
    name: model.name,
    description: model.description,
    tags: model.tags.join(", "),
    project: model.project,
  };
  // Only what was changed is sent, so that a colleague's edit of another field is kept.
  const save = async (entered: Entered): Promise<void> => {
    const changed = (field: keyof typeof before): boolean => entered(field) !== before[field];
    const edit: ModelEdit = {};
    if (changed("name")) edit.name = entered("name").trim();
    if (changed("description")) edit.description = entered("description").trim();
    if (changed("tags")) edit.tags = tagsIn(entered("tags"));
    if (changed("project") && entered("project")) edit.project = entered("project");
    await onSaved(await editModel(model.id, edit));
  };
  return (
    <FormDialog title={text.editNamed(model.name)} action={text.save} onSubmit={save} onClose={onClose}>
      {model.versions > 1 && <p class="muted">{text.onlyVersion(model.version)}</p>}
      <Field
        label={text.name}
        name="name"
        hint={text.nameHint}
        defaultValue={before.name}
        required
        autofocus
      />
      <LongField label={text.description} name="description" defaultValue={before.description} />
      <Field label={text.tags} name="tags" hint={text.tagsHint} defaultValue={before.tags} />
      {projects.length > 1 && mayTakeOut(model) && (
        <Choice
          label={text.project}
          name="project"
          options={projects.map(({ id, name }) => [id, name])}
          initial={model.project ?? undefined}
        />
      )}
    </FormDialog>
  );
}
