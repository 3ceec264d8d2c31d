/** The projects and tags beside the list. */

import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { Icon, type IconName } from "../common/icon";
import { PageLink } from "../common/page-link";
import { words } from "../common/preferences";
import { libraryWords } from "../text/library";
import { projectName } from "../text/project-name";
import { readFilter, writeFilter } from "./filter";
import { filter, projects, show, tags, toggleTag } from "./state";

const MOST_TAGS = 20;

function Place(props: { project: string; icon: IconName; name: string }): JSX.Element {
  const there = { ...readFilter(""), project: props.project };
  return (
    <PageLink
      href={location.pathname + writeFilter(there)}
      title={props.name}
      aria-current={filter.value.project === props.project}
      onFollow={() => show(there)}
    >
      <Icon name={props.icon} />
      <span class="spacer">{props.name}</span>
    </PageLink>
  );
}

export function TagButton({ name }: { name: string }): JSX.Element {
  return (
    <button
      type="button"
      class="chip"
      aria-pressed={filter.value.tags.includes(name)}
      onClick={() => toggleTag(name)}
    >
      <span>{name}</span>
    </button>
  );
}

/** The most used, and those that are chosen: even one that no model has must be there to switch off. */
function Tags(): JSX.Element | null {
  const text = libraryWords.value;
  const all = useSignal(false);
  const chosen = filter.value.tags;
  const counts = new Map([
    ...chosen.map((name) => [name, 0] as const),
    ...tags.value.map(({ name, models }) => [name, models] as const),
  ]);
  const listed = [...counts]
    .sort(([, a], [, b]) => b - a)
    .filter(([name], at) => all.value || at < MOST_TAGS || chosen.includes(name))
    .sort(([a], [b]) => a.localeCompare(b));
  if (!listed.length) return null;
  const showAll = (): void => {
    all.value = true;
  };
  return (
    <>
      <h3>{text.tags}</h3>
      <div class="chip-row">
        {listed.map(([name]) => (
          <TagButton key={name} name={name} />
        ))}
        {listed.length < counts.size && (
          <button type="button" class="link" onClick={showAll}>
            {words.value.scene.more(counts.size - listed.length)}
          </button>
        )}
      </div>
    </>
  );
}

export function Side({ onNewProject }: { onNewProject(): void }): JSX.Element {
  const text = libraryWords.value;
  return (
    <nav class="library-side" aria-label={text.projectsAndTags}>
      <div class="side-list">
        <Place project="" icon="stack" name={words.value.common.allModels} />
      </div>
      <h3>{text.projects}</h3>
      <div class="side-list">
        {projects.value.map(({ id, name }) => (
          <Place key={id} project={id} icon="folder" name={projectName(name)} />
        ))}
        <button type="button" onClick={onNewProject}>
          <Icon name="plus" />
          <span class="muted">{text.newProject}</span>
        </button>
      </div>
      <Tags />
    </nav>
  );
}
