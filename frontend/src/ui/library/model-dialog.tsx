/** Editing what the library says about a model. The viewer uses it too. */

import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import type { ModelEdit, ModelItem } from "../../source/api-types";
import { editModel, getModel, listProjects } from "../../source/catalogue";
import { ApiError } from "../../source/http";
import { mayEdit, mayTakeOut } from "../../source/visitor";
import { Check, Choice, type Entered, Field, FormDialog, LongField } from "../common/form";
import { useLoaded } from "../common/requests";
import { formWords } from "../text/forms";
import { projectName } from "../text/project-name";
import { useEdit } from "./edit";

/** Chinese keyboards type commas of their own. */
const tagsIn = (text: string): string[] =>
  [...new Set(text.split(/[,，、]/).map((tag) => tag.trim()))].filter(Boolean);

/** Only the difference is sent, so that what a colleague adds or removes meanwhile counts too. */
function tagChanges(before: string[], text: string): ModelEdit {
  const [shown, typed] = [before.flatMap(tagsIn), tagsIn(text)];
  return {
    add_tags: typed.filter((tag) => !shown.includes(tag)),
    remove_tags: before.filter((tag) => tagsIn(tag).some((part) => !typed.includes(part))),
  };
}

interface Props {
  model: ModelItem;
  onSaved(model: ModelItem): unknown;
  onClose(): void;
}

export function ModelDialog({ model, onSaved, onClose }: Props): JSX.Element {
  const text = formWords.value;
  const projects = useLoaded(listProjects).value?.filter(({ role }) => mayEdit(role)) ?? [];
  const submit = useEdit(model, () => getModel(model.id));
  /** The name and project that another model turned out to have. */
  const taken = useSignal("");
  const save = async (entered: Entered): Promise<void> => {
    const place = JSON.stringify([entered("name").trim(), entered("project") || model.project]);
    const reach = { all_versions: !entered("alone"), merge: !!entered("merge") && taken.value === place };
    const tags = tagChanges(model.tags, entered("tags"));
    const saving = submit(entered, (edit) => editModel(model.id, { ...edit, ...tags }, reach));
    const saved = await saving.catch((cause) => {
      if (cause instanceof ApiError && cause.code === "model-name-taken") taken.value = place;
      throw cause;
    });
    await onSaved(saved);
  };
  const several = model.versions > 1;
  const ownHint = several ? text.ofVersion(model.version) : undefined;
  return (
    <FormDialog title={text.editNamed(model.name)} action={text.save} onSubmit={save} onClose={onClose}>
      <Field
        label={text.name}
        name="name"
        hint={several ? text.ofAllVersions(model.versions) : undefined}
        defaultValue={model.name}
        required
        autofocus
      />
      {projects.length > 1 && mayTakeOut(model) && (
        <Choice
          label={text.project}
          name="project"
          options={projects.map(({ id, name }) => [id, projectName(name)])}
          initial={model.project ?? undefined}
        />
      )}
      {several && <Check label={text.onlyVersion(model.version)} name="alone" />}
      <LongField
        label={text.description}
        name="description"
        hint={ownHint}
        defaultValue={model.description}
      />
      <Field label={text.tags} name="tags" hint={text.tagsHint} defaultValue={model.tags.join(", ")} />
      {taken.value && <Check key={taken.value} label={text.merge} name="merge" />}
    </FormDialog>
  );
}
