/** One model in the list, and its other versions below it. */

import { useSignal, useSignalEffect } from "@preact/signals";
import type { ComponentChildren, JSX } from "preact";
import { bytesText, grouped } from "../../scene/format";
import type { ModelItem, ModelList } from "../../source/api-types";
import { listVersions } from "../../source/catalogue";
import { compareUrl, originalUrl, viewerUrl } from "../../source/library";
import { mayEdit, mayTakeOut } from "../../source/visitor";
import { formatName } from "../common/formats";
import { Icon, IconButton } from "../common/icon";
import { MenuButton, MenuItem } from "../common/menu";
import { errorText, words } from "../common/preferences";
import { When } from "../common/when";
import { chooseFiles } from "../start/opening";
import { formWords } from "../text/forms";
import { libraryWords, rowName, versionedName } from "../text/library";
import { projectName } from "../text/project-name";
import { WeightsTag } from "../upload/tag";
import { opening } from "./dialogs";
import { TagButton } from "./side";
import { failure, filter, listing, projects, restore, restoring, tick, ticked, trash } from "./state";

export const COLUMNS = 7;
const VERSIONS_AT_ONCE = 20;

function download(id: string): void {
  Object.assign(document.createElement("a"), { href: originalUrl(id), download: "" }).click();
}

function Actions({ model, older }: { model: ModelItem; older?: boolean }): JSX.Element | null {
  const [text, form] = [libraryWords.value, formWords.value];
  const { id, project, previous, trashed, deletable, role } = model;
  const [label, several] = [rowName(model), model.versions > 1];
  if (trashed)
    return mayEdit(role) ? (
      <>
        <button
          type="button"
          aria-label={text.restoreNamed(label)}
          aria-disabled={restoring.value.includes(id)}
          onClick={() => restore(model)}
        >
          {text.restore}
        </button>
        {mayTakeOut(model) && (
          <IconButton icon="trash" label={text.purgeNamed(label)} onClick={opening({ to: "purge", model })} />
        )}
      </>
    ) : null;
  return (
    <>
      {previous && (
        <a class="step-back" href={compareUrl(previous, id)} title={form.compareWithPrevious}>
          <Icon name="compare" />
          <span>{form.compareWithPrevious}</span>
        </a>
      )}
      <MenuButton label={form.actionsFor(label)} face={<Icon name="more" />}>
        {model.weights === "stored" && <MenuItem label={text.download} onClick={() => download(id)} />}
        {deletable && project && (
          <>
            <MenuItem label={`${form.edit}…`} onClick={opening({ to: "edit", model })} />
            <MenuItem label={`${text.newVersion}…`} onClick={() => chooseFiles(id)} />
            {several && <MenuItem label={text.trashVersion} onClick={() => trash(model, false)} />}
            {!older && (
              <MenuItem
                label={text.moveToTrash}
                hint={several ? text.versionCount(model.versions) : undefined}
                onClick={() => trash(model, true)}
              />
            )}
          </>
        )}
      </MenuButton>
    </>
  );
}

function Row(props: { model: ModelItem; older?: boolean; children?: ComponentChildren }): JSX.Element {
  const { model, older } = props;
  const { id, name, format, ops, size, created, trashed, description, tags, owner } = model;
  const title = older ? formWords.value.version(model.version) : name;
  const showsProject = !older && !filter.value.project && projects.value.length > 1;
  const origin = [
    showsProject && projectName(model.project_name),
    owner && libraryWords.value.by(owner),
  ].filter(Boolean);
  return (
    <tr class={older ? "older" : undefined}>
      <td>
        {!trashed && (
          <input
            type="checkbox"
            aria-label={words.value.compare.tick(versionedName(model))}
            checked={ticked.value.some((other) => other.id === id)}
            onChange={() => tick(model)}
          />
        )}
      </td>
      <td>
        <div class="chip-row">
          {trashed ? <strong>{title}</strong> : <a href={viewerUrl(id)}>{title}</a>}
          {props.children}
          <WeightsTag weights={model.weights} />
          {tags.map((tag) => (
            <TagButton key={tag} name={tag} />
          ))}
        </div>
        {(origin.length > 0 || description) && (
          <p class="about" title={description}>
            {[...origin, description].filter(Boolean).join(" · ")}
          </p>
        )}
      </td>
      <td class="optional">{format && formatName(format)}</td>
      <td class="number optional">{ops != null && grouped(ops)}</td>
      <td class="number optional">{bytesText(size)}</td>
      <td>
        <When at={trashed ?? created} />
      </td>
      <td>
        <div class="row-actions">
          <Actions model={model} older={older} />
        </div>
      </td>
    </tr>
  );
}

async function firstVersions(id: string, wanted: number): Promise<ModelList> {
  const list = await listVersions(id, 0, VERSIONS_AT_ONCE);
  while (list.items.length < Math.min(wanted, list.total)) {
    const { items } = await listVersions(id, list.items.length, VERSIONS_AT_ONCE);
    if (!items.length) break;
    list.items.push(...items);
  }
  return list;
}

function OtherVersions({ id }: { id: string }): JSX.Element {
  const [versions, wanted] = [useSignal<ModelList>({ items: [], total: 0 }), useSignal(VERSIONS_AT_ONCE)];
  // Asked again whenever the list is, because an edit may have been to one of these.
  useSignalEffect(() => {
    if (!listing.value?.items.some((model) => model.id === id)) return;
    let current = true;
    firstVersions(id, wanted.value).then(
      (list) => {
        if (current) versions.value = list;
      },
      (cause) => {
        if (current) failure.value = errorText(cause);
      },
    );
    return () => {
      current = false;
    };
  });
  const { items, total } = versions.value;
  const more = (): void => {
    wanted.value += VERSIONS_AT_ONCE;
  };
  return (
    <>
      {items.map((model) => model.id !== id && <Row key={model.id} model={model} older />)}
      {items.length < total && (
        <tr class="older">
          <td />
          <td colSpan={COLUMNS - 1}>
            <button type="button" class="link" onClick={more}>
              {words.value.scene.more(total - items.length)}
            </button>
          </td>
        </tr>
      )}
    </>
  );
}

export function ModelRows({ model }: { model: ModelItem }): JSX.Element {
  const open = useSignal(false);
  const { id, name, version, versions, trashed, trashed_versions } = model;
  const unfolds = versions > 1 && !trashed;
  const toggle = (): void => {
    open.value = !open.value;
  };
  return (
    <>
      <Row model={model}>
        {unfolds ? (
          <button
            type="button"
            class="chip version"
            title={libraryWords.value.versionsOf(versions, name)}
            aria-expanded={open.value}
            onClick={toggle}
          >
            {`v${version}`}
            <Icon name="down" />
          </button>
        ) : trashed_versions > 1 ? (
          <span class="tag">{libraryWords.value.versionCount(trashed_versions)}</span>
        ) : (
          (version > 1 || versions > 1) && <span class="tag">{`v${version}`}</span>
        )}
      </Row>
      {unfolds && open.value && <OtherVersions key={id} id={id} />}
    </>
  );
}
