/** Who belongs to a project, and in which role. */

import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { listMembers, removeMember, setMember } from "../../source/access";
import type { Member, Project } from "../../source/api-types";
import { unlessDone } from "../../source/repeats";
import { type Role, visitor } from "../../source/visitor";
import { Avatar } from "../common/avatar";
import { Dialog } from "../common/chrome";
import { Choice, type Entered, Failure, Field, Form, FormDialog } from "../common/form";
import { IconButton } from "../common/icon";
import { useLoaded } from "../common/requests";
import { formWords } from "../text/forms";
import { projectName } from "../text/project-name";

/** Whoever opens it should load the project again on closing: one's own role may have changed. */
export function MembersDialog({ project, onClose }: { project: Project; onClose(): void }): JSX.Element {
  const text = formWords.value;
  const members = useLoaded(() => listMembers(project.id));
  const leaving = useSignal(false);
  const manages = project.role === "admin";
  const roles = Object.entries(text.roles);
  const setLeaving = (value: boolean) => (): void => {
    leaving.value = value;
  };
  const add = async (entered: Entered): Promise<void> => {
    const member = { name: entered("name").trim(), role: entered("role") as Role };
    await setMember(project.id, { ...member, expected: "none" }).finally(members.reload);
  };
  const row = ({ name, role }: Member): JSX.Element => (
    <li key={name}>
      <Avatar name={name} />
      <span class="spacer">
        {name} {name === visitor.name && <span class="tag">{text.you}</span>}
      </span>
      {manages ? (
        <select
          aria-label={text.roleOf(name)}
          value={role}
          onChange={({ currentTarget: { value } }) =>
            members.change(() => setMember(project.id, { name, role: value as Role, expected: role }))
          }
        >
          {roles.map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      ) : (
        <span class="muted">{text.roles[role]}</span>
      )}
      {name === visitor.name ? (
        <IconButton icon="close" label={text.leave} onClick={setLeaving(true)} />
      ) : manages ? (
        <IconButton
          icon="close"
          label={text.removeMember(name)}
          onClick={() =>
            members.remove(name, () => removeMember(project.id, name, role).catch(unlessDone("no-member")))
          }
        />
      ) : (
        <span class="button-room" />
      )}
    </li>
  );
  return (
    <>
      <Dialog title={`${text.members} · ${projectName(project.name)}`} onClose={onClose}>
        <div class="dialog-body wide">
          {manages && (
            <Form look="row" action={text.add} onSubmit={add}>
              <Field label={text.userName} name="name" required autofocus />
              <Choice label={text.role} name="role" options={roles} initial="viewer" />
            </Form>
          )}
          <p class="muted">{text.rolesHint}</p>
          {members.error && <Failure text={members.error} />}
          <ul class="rows">{members.value?.map(row)}</ul>
          {members.value?.length === 0 && <p class="muted">{text.noMembers}</p>}
        </div>
      </Dialog>
      {leaving.value && (
        <FormDialog
          danger
          title={text.leave}
          action={text.leave}
          onSubmit={() => removeMember(project.id, visitor.name ?? "").then(onClose)}
          onClose={setLeaving(false)}
        >
          <p>{text.confirmLeave(projectName(project.name))}</p>
        </FormDialog>
      )}
    </>
  );
}
