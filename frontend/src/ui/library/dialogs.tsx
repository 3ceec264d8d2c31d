/** The library's dialogs. They live apart from the rows that open them, which may go meanwhile. */

import { signal } from "@preact/signals";
import type { JSX } from "preact";
import type { ModelItem, Project } from "../../source/api-types";
import { createProject, deleteProject, editProject, purgeModel } from "../../source/catalogue";
import { MembersDialog } from "../account/members";
import { type Entered, Field, FormDialog, LongField } from "../common/form";
import { formWords } from "../text/forms";
import { libraryWords, versionedName } from "../text/library";
import { readFilter } from "./filter";
import { ModelDialog } from "./model-dialog";
import { justTrashed, project, refresh, show } from "./state";

type Open =
  | { to: "edit" | "purge"; model: ModelItem }
  | { to: "describe"; project?: Project }
  | { to: "delete" | "members"; project: Project };

const open = signal<Open | null>(null);

export const opening = (dialog: Open | null) => (): void => {
  open.value = dialog;
};

const close = opening(null);
const goTo = (id: string): Promise<void> => show({ ...readFilter(""), project: id });

function ProjectDialog({ project }: { project?: Project }): JSX.Element {
  const [text, form] = [libraryWords.value, formWords.value];
  const save = async (entered: Entered): Promise<void> => {
    const edit = { name: entered("name").trim(), description: entered("description").trim() };
    if (project) await editProject(project.id, edit).then(refresh);
    else await goTo((await createProject(edit)).id);
  };
  return (
    <FormDialog
      title={project ? form.editNamed(project.name) : text.newProject}
      action={project ? form.save : form.create}
      onSubmit={save}
      onClose={close}
    >
      <Field label={form.name} name="name" defaultValue={project?.name} required autofocus />
      <LongField label={form.description} name="description" defaultValue={project?.description} />
    </FormDialog>
  );
}

async function closeMembers(): Promise<void> {
  close();
  await refresh();
  if (!project.peek()) await goTo(""); // one has left it
}

async function purge({ id }: ModelItem): Promise<void> {
  await purgeModel(id);
  justTrashed.value = null;
  await refresh();
}

export function Dialogs(): JSX.Element | null {
  const [now, text] = [open.value, libraryWords.value];
  switch (now?.to) {
    case "edit":
      return <ModelDialog model={now.model} onSaved={refresh} onClose={close} />;
    case "describe":
      return <ProjectDialog project={now.project} />;
    case "members":
      return <MembersDialog project={now.project} onClose={closeMembers} />;
    case "purge":
      return (
        <FormDialog
          danger
          title={text.purge}
          action={text.purge}
          onSubmit={() => purge(now.model)}
          onClose={close}
        >
          <p>{text.confirmPurge(versionedName(now.model))}</p>
        </FormDialog>
      );
    case "delete":
      return (
        <FormDialog
          danger
          title={text.deleteProject}
          action={text.deleteProject}
          onSubmit={() => deleteProject(now.project.id).then(() => goTo(""))}
          onClose={close}
        >
          <p>{text.confirmDeleteProject(now.project.name)}</p>
        </FormDialog>
      );
    default:
      return null;
  }
}
