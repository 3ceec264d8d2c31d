/** The start page's library. Projects and tags take room only where there are some, or there is a team. */

import type { JSX } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { ModelItem } from "../../source/api-types";
import { compareUrl } from "../../source/library";
import { mayEdit, visitor } from "../../source/visitor";
import { Alert } from "../common/chrome";
import { Icon, IconButton } from "../common/icon";
import { MenuButton, MenuItem } from "../common/menu";
import { words } from "../common/preferences";
import { info } from "../start/opening";
import { formWords } from "../text/forms";
import { libraryWords, rowName, versionedName } from "../text/library";
import { projectName } from "../text/project-name";
import { Dialogs, opening } from "./dialogs";
import { type Filter, readFilter } from "./filter";
import { Side } from "./side";
import {
  failure,
  filter,
  inTrash,
  justTrashed,
  listing,
  project,
  projects,
  restore,
  show,
  tags,
  ticked,
  typeSearch,
} from "./state";
import { Table } from "./table";

const newProject = opening({ to: "describe" });
const isNarrowed = ({ q, tags }: Filter): boolean => !!q.trim() || tags.length > 0;

export const hasSide = (): boolean =>
  visitor.hasAccounts ||
  projects.value.length > 1 ||
  tags.value.length + filter.value.tags.length > 0 ||
  !!filter.value.project;

function ProjectActions(): JSX.Element | null {
  const [text, form, current] = [libraryWords.value, formWords.value, project.value];
  if (!hasSide()) return <IconButton icon="newFolder" label={text.newProject} onClick={newProject} />;
  if (!current) return null;
  return (
    <>
      {visitor.hasAccounts && (
        <button type="button" class="quiet" onClick={opening({ to: "members", project: current })}>
          <Icon name="person" />
          {form.members}
        </button>
      )}
      {current.role === "admin" && (
        <MenuButton label={form.actionsFor(current.name)} face={<Icon name="more" />}>
          <MenuItem label={`${form.edit}…`} onClick={opening({ to: "describe", project: current })} />
          <MenuItem label={`${text.deleteProject}…`} onClick={opening({ to: "delete", project: current })} />
        </MenuButton>
      )}
    </>
  );
}

function Tools(): JSX.Element {
  const text = libraryWords.value;
  const { q, trashed, project } = filter.value;
  return (
    <>
      <label class="search">
        <Icon name="search" />
        <input
          type="search"
          aria-label={text.search}
          placeholder={text.search}
          maxLength={200}
          value={q}
          onInput={({ currentTarget }) => typeSearch(currentTarget.value)}
        />
      </label>
      {(trashed || inTrash.value > 0) && (
        <button
          type="button"
          class="quiet"
          aria-pressed={trashed}
          onClick={() => show({ ...readFilter(trashed ? "" : "?trash"), project })}
        >
          <Icon name="trash" />
          {text.trash} <span class="tag">{inTrash.value}</span>
        </button>
      )}
      <ProjectActions />
    </>
  );
}

function emptyText(shown: Filter): string {
  const text = libraryWords.value;
  if (isNarrowed(shown)) return text.noMatch;
  if (shown.trashed) return text.emptyTrash;
  if (shown.project) return text.emptyProject;
  if (!visitor.hasAccounts) return text.empty;
  return projects.value.some(({ role }) => mayEdit(role)) ? text.emptyEditor : text.emptyTeam;
}

function Undo({ model }: { model: ModelItem }): JSX.Element {
  const text = libraryWords.value;
  const button = useRef<HTMLButtonElement>(null);
  // The row that had the focus is gone.
  useLayoutEffect(() => button.current?.focus({ preventScroll: true }), [model]);
  const dismiss = (): void => {
    justTrashed.value = null;
  };
  return (
    <div class="card">
      <p role="status">{text.trashed(rowName(model))}</p>
      <button ref={button} type="button" onClick={() => restore(model)}>
        {text.undo}
      </button>
      <IconButton icon="close" label={words.value.common.close} onClick={dismiss} />
    </div>
  );
}

function Ticked(): JSX.Element | null {
  const [first, second] = ticked.value;
  if (!first) return null;
  const { compare, common } = words.value;
  const clear = (): void => {
    ticked.value = [];
  };
  return (
    <div class="card">
      <p role="status">
        <strong>{versionedName(first)}</strong> →{" "}
        {second ? (
          <strong>{versionedName(second)}</strong>
        ) : (
          <span class="muted">{libraryWords.value.tickAnother}</span>
        )}
      </p>
      <button
        type="button"
        class="primary"
        disabled={!second}
        onClick={() => location.assign(compareUrl(first.id, second.id))}
      >
        {compare.compare}
      </button>
      <IconButton icon="close" label={common.cancel} onClick={clear} />
    </div>
  );
}

export function Library(): JSX.Element | null {
  const [text, list, now] = [libraryWords.value, listing.value, filter.value];
  const section = useRef<HTMLElement>(null);
  // For one person the library lies far down the page, and a link into it should not land above it.
  useEffect(() => {
    if (location.search && !visitor.hasAccounts) section.current?.scrollIntoView();
  }, [!list]);
  if (!list) return null;
  const title = project.value ? projectName(project.value.name) : text.library;
  const untouched = !hasSide() && !list.total && !inTrash.value && !now.trashed && !now.q && !list.filter.q;
  const dismiss = (): void => {
    failure.value = null;
  };
  return (
    <section ref={section} class={`library${hasSide() ? " with-side" : ""}`} aria-label={text.library}>
      {hasSide() && <Side onNewProject={newProject} />}
      <div class="library-list" aria-busy={list.filter !== now}>
        <div class="library-head">
          <h2>{now.trashed ? `${title} · ${text.trash}` : title}</h2>
          {visitor.hasAccounts && project.value && (
            <span class="tag">{formWords.value.roles[project.value.role]}</span>
          )}
          <span class="spacer" />
          {!untouched && <Tools />}
        </div>
        {project.value?.description && <p class="muted description">{project.value.description}</p>}
        {now.trashed && !!info.value?.trash_days && (
          <p class="muted">{text.keptFor(info.value.trash_days)}</p>
        )}
        <p class="unseen" aria-live="polite">
          {text.found(list.total)}
        </p>
        {list.items.length > 0 && <Table {...list} />}
        {!list.items.length && !failure.value && (
          <p class={untouched ? "muted" : "muted nothing"}>{emptyText(list.filter)}</p>
        )}
      </div>
      <div class="floating">
        {failure.value && <Alert text={failure.value} onClose={dismiss} />}
        {justTrashed.value && <Undo model={justTrashed.value} />}
        <Ticked />
      </div>
      <Dialogs />
    </section>
  );
}
