/** The library's dialogs. They live apart from the rows that open them, which may go meanwhile. */

import { signal } from "@preact/signals";
import type { JSX } from "preact";
import type { ModelItem, Project } from "../../source/api-types";
import { createProject, deleteProject, editProject, getProject, purgeModel } from "../../source/catalogue";
import { ApiError } from "../../source/http";
import { MembersDialog } from "../account/members";
import { type Entered, Field, FormDialog, LongField } from "../common/form";
import { errorText } from "../common/preferences";
import { formWords } from "../text/forms";
import { libraryWords, rowName } from "../text/library";
import { projectName } from "../text/project-name";
import { useEdit } from "./edit";
import { readFilter } from "./filter";
import { ModelDialog } from "./model-dialog";
import { failure, justTrashed, project, refresh, show } from "./state";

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
  const submit = useEdit(project ?? {}, () => getProject(project?.id ?? ""));
  const save = async (entered: Entered): Promise<void> => {
    if (project) return submit(entered, (edit) => editProject(project.id, edit)).then(refresh);
    const made = await createProject({ name: entered("name"), description: entered("description") });
    await goTo(made.id);
  };
  return (
    <FormDialog
      title={project ? form.editNamed(projectName(project.name)) : text.newProject}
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

/** The dialog stays only where another try could work: its row may turn out to be out of date, or gone. */
async function purge(model: ModelItem): Promise<void> {
  failure.value = null;
  await purgeModel(model).catch((cause) => {
    if (!(cause instanceof ApiError && [404, 409].includes(cause.status))) throw cause;
    failure.value = errorText(cause);
  });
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
          <p>{text.confirmPurge(rowName(now.model))}</p>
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
