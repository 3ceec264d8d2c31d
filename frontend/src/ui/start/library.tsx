import { signal, useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { bytesText } from "../../scene/format";
import type { ModelItem, ModelList } from "../../source/api-types";
import { compareUrl, deleteModel, listModels, viewerUrl } from "../../source/library";
import { Dialog } from "../common/chrome";
import { formatName } from "../common/formats";
import { IconButton } from "../common/icon";
import { language, words } from "../common/preferences";
import { fail } from "./opening";

const PAGE = 25;

const library = signal<ModelList | null>(null);

/** Fetches the list again from its start, because models may have come and gone anywhere in it. */
export async function refreshLibrary(more = 0): Promise<void> {
  const wanted = Math.max(PAGE, (library.value?.items.length ?? 0) + more);
  const list = await listModels(0, PAGE);
  while (list.items.length < Math.min(wanted, list.total)) {
    const { items } = await listModels(list.items.length, PAGE);
    if (!items.length) break;
    list.items.push(...items);
  }
  library.value = list;
}

/** The models to compare, the earlier one first. */
const ticked = signal<string[]>([]);

function tick(id: string): void {
  const others = ticked.value.filter((other) => other !== id);
  ticked.value = others.length < ticked.value.length ? others : [...others.slice(-1), id];
}

function Row({ model, onDelete }: { model: ModelItem; onDelete(): void }): JSX.Element {
  const added = new Date(model.created).toLocaleString(language.value, {
    dateStyle: "medium",
    timeStyle: "short",
  });
  return (
    <tr>
      <td>
        <input
          type="checkbox"
          aria-label={words.value.compare.tick(model.name)}
          checked={ticked.value.includes(model.id)}
          onChange={() => tick(model.id)}
        />
      </td>
      <td>
        <a href={viewerUrl(model.id)}>{model.name}</a>
      </td>
      <td>{model.format && formatName(model.format)}</td>
      <td class="number">{model.ops?.toLocaleString(language.value)}</td>
      <td class="number">{bytesText(model.size)}</td>
      <td>{added}</td>
      <td>
        {model.deletable && (
          <IconButton icon="trash" label={words.value.start.deleteNamed(model.name)} onClick={onDelete} />
        )}
      </td>
    </tr>
  );
}

export function Library(): JSX.Element | null {
  const { start, common, compare } = words.value;
  const [first, second] = ticked.value;
  const doomed = useSignal<ModelItem | null>(null);
  if (!library.value) return null;
  const { items, total } = library.value;
  const ask = (model: ModelItem | null) => (): void => {
    doomed.value = model;
  };
  const remove = ({ id }: ModelItem): void => {
    doomed.value = null;
    ticked.value = ticked.value.filter((other) => other !== id);
    deleteModel(id)
      .then(() => refreshLibrary())
      .catch(fail);
  };
  const model = doomed.value;
  return (
    <section>
      <div class="library-head">
        <h2>{start.library}</h2>
        {items.length > 1 && (
          <button type="button" disabled={!second} onClick={() => location.assign(compareUrl(first, second))}>
            {second ? compare.compare : compare.tickTwo}
          </button>
        )}
      </div>
      {items.length ? (
        <table class="library">
          <thead>
            <tr>
              <td />
              <th>{start.name}</th>
              <th>{start.format}</th>
              <th class="number">{start.operators}</th>
              <th class="number">{start.size}</th>
              <th>{start.added}</th>
              <td />
            </tr>
          </thead>
          <tbody>
            {items.map((item) => (
              <Row key={item.id} model={item} onDelete={ask(item)} />
            ))}
          </tbody>
        </table>
      ) : (
        <p class="muted">{start.emptyLibrary}</p>
      )}
      {items.length < total && (
        <button type="button" onClick={() => refreshLibrary(PAGE).catch(fail)}>
          {start.showMore}
        </button>
      )}
      {model && (
        <Dialog title={start.delete} onClose={ask(null)}>
          <p>{start.confirmDelete(model.name)}</p>
          <div class="dialog-foot">
            <button type="button" onClick={ask(null)}>
              {common.cancel}
            </button>
            <button type="button" class="danger" onClick={() => remove(model)}>
              {start.delete}
            </button>
          </div>
        </Dialog>
      )}
    </section>
  );
}
