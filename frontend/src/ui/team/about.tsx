/** What the library knows of the model: its versions, project, tags and description. */

import type { JSX } from "preact";
import { listVersions } from "../../source/catalogue";
import { urlOf } from "../../source/http";
import { compareUrl, viewerUrl } from "../../source/library";
import { mayEdit, visitor } from "../../source/visitor";
import { Icon } from "../common/icon";
import { MenuButton, MenuItem } from "../common/menu";
import { words } from "../common/preferences";
import { useLoaded } from "../common/requests";
import { timeText } from "../common/when";
import { Facts, Section } from "../panel/parts";
import { formWords } from "../text/forms";
import { projectName } from "../text/project-name";
import { teamWords } from "../text/team";
import { model } from "../viewer/state";
import { item, teamDialog } from "./state";

const MOST_VERSIONS = 20;

const libraryUrl = (filter: Record<string, string>): string =>
  urlOf(`/models?${new URLSearchParams(filter)}`);

function VersionItems({ project }: { project: string }): JSX.Element {
  const { value, error } = useLoaded(() => listVersions(model.id, 0, MOST_VERSIONS));
  const more = value ? value.total - value.items.length : 0;
  return (
    <>
      {value?.items.map(({ id, version, created }) => (
        <MenuItem
          key={id}
          label={formWords.value.version(version)}
          hint={timeText(created)}
          checked={id === model.id}
          onClick={() => location.assign(viewerUrl(id))}
        />
      ))}
      {(error || more > 0) && (
        <MenuItem
          label={error ?? words.value.scene.more(more)}
          onClick={() => location.assign(libraryUrl({ project, q: model.name }))}
        />
      )}
    </>
  );
}

export function Versions(): JSX.Element | null {
  if (!item.value?.project || item.value.versions < 2) return null;
  const { project, version, previous } = item.value;
  const text = formWords.value;
  return (
    <>
      <MenuButton arrow label={text.versions} face={`v${version}`}>
        <VersionItems project={project} />
      </MenuButton>
      {previous && (
        <a class="step-back" href={compareUrl(previous, model.id)} title={text.compareWithPrevious}>
          <Icon name="compare" />
          <span>{text.compareWithPrevious}</span>
        </a>
      )}
    </>
  );
}

export function PreviousItem(): JSX.Element | null {
  const previous = item.value?.previous;
  if (!previous) return null;
  return (
    <div class="menu-section">
      <MenuItem
        label={formWords.value.compareWithPrevious}
        onClick={() => location.assign(compareUrl(previous, model.id))}
      />
    </div>
  );
}

export function About(): JSX.Element | null {
  if (!item.value?.project) return null;
  const [text, form] = [teamWords.value, formWords.value];
  const { project, project_name, description, tags, owner, created } = item.value;
  const edit = (): void => {
    teamDialog.value = "edit";
  };
  const tagLinks = tags.map((tag) => (
    <a key={tag} href={libraryUrl({ tag })}>
      {tag}
    </a>
  ));
  return (
    <Section title={text.inLibrary}>
      <div class="about-model">
        {description && <p class="description">{description}</p>}
        <Facts
          facts={[
            [
              form.project,
              <a key="project" href={libraryUrl({ project })}>
                {projectName(project_name)}
              </a>,
            ],
            [form.tags, tags.length ? <span class="chip-row">{tagLinks}</span> : undefined],
            [text.added, [timeText(created), owner].filter(Boolean).join(" · ")],
          ]}
        />
        {mayEdit(visitor.role) && (
          <button type="button" class="link" onClick={edit}>
            {`${form.edit}…`}
          </button>
        )}
      </div>
    </Section>
  );
}
