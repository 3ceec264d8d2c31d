/** The list of models, sorted and a page at a time. */

import type { JSX } from "preact";
import type { ModelList } from "../../source/api-types";
import type { Sort } from "../../source/catalogue";
import { Icon } from "../common/icon";
import { libraryWords } from "../text/library";
import { type Filter, startsDescending } from "./filter";
import { ModelRows } from "./rows";
import { filter, narrow, PAGE } from "./state";

function Heading({ sort, look }: { sort: Sort; look?: string }): JSX.Element {
  const { descending } = filter.value;
  const current = filter.value.sort === sort;
  return (
    <th class={look} aria-sort={current ? (descending ? "descending" : "ascending") : undefined}>
      <button
        type="button"
        class="quiet"
        onClick={() => narrow({ sort, descending: current ? !descending : startsDescending(sort) })}
      >
        {libraryWords.value.columns[sort]}
        {current && <Icon name={descending ? "downstream" : "upstream"} />}
      </button>
    </th>
  );
}

function Pager({ total, page }: { total: number; page: number }): JSX.Element | null {
  if (total <= PAGE) return null;
  const text = libraryWords.value;
  const last = Math.ceil(total / PAGE) - 1;
  // Not `disabled`, which would drop the focus on reaching either end.
  const step = (label: string, to: number): JSX.Element => {
    const stays = to < 0 || to > last || to === page;
    return (
      <button type="button" aria-disabled={stays} onClick={() => stays || narrow({ page: to })}>
        {label}
      </button>
    );
  };
  return (
    <nav class="pager" aria-label={text.pages}>
      <span class="muted spacer">
        {text.range(page * PAGE + 1, Math.min(total, (page + 1) * PAGE), total)}
      </span>
      {last > 1 && step(text.first, 0)}
      {step(text.previous, page - 1)}
      {step(text.next, page + 1)}
      {last > 1 && step(text.last, last)}
    </nav>
  );
}

export function Table({ items, total, filter: shown }: ModelList & { filter: Filter }): JSX.Element {
  const text = libraryWords.value;
  return (
    <>
      <table class="models">
        <thead>
          <tr>
            <td />
            <Heading sort="name" />
            <th class="optional">{text.format}</th>
            <Heading sort="ops" look="number optional" />
            <Heading sort="size" look="number optional" />
            <Heading sort={shown.trashed ? "trashed" : "created"} />
            <td />
          </tr>
        </thead>
        <tbody>
          {items.map((model) => (
            <ModelRows key={model.id} model={model} />
          ))}
        </tbody>
      </table>
      <Pager total={total} page={shown.page} />
    </>
  );
}
