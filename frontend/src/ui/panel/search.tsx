import { computed, signal } from "@preact/signals";
import type { JSX } from "preact";
import { NOTE } from "../../scene/content";
import { nameOf } from "../../scene/format";
import { fitText, textWidth } from "../../scene/text";
import { focusGraph } from "../canvas/graph";
import { Icon } from "../common/icon";
import { words } from "../common/preferences";
import { withoutHistory } from "../viewer/address";
import { prepareSearch, results } from "../viewer/answers";
import { change } from "../viewer/change";
import { reveal } from "../viewer/edits";
import { model, query, selectedNode } from "../viewer/state";
import { labelOf } from "./describe";
import { List } from "./list";
import { moduleLeftOut, tellingPath } from "./paths";

const ROW_PADDING = 26;
const MAIN = { size: 13, bold: false };

const hits = computed(() => results.value.value?.hits ?? []);
const active = computed(() => hits.value.findIndex(({ link }) => link.id === selectedNode.value?.id));

function goTo(index: number): void {
  const hit = hits.value.at(index % hits.value.length);
  if (hit) void change(reveal({ id: hit.link.id }));
}

/** Enter that comes before the results do waits for them. */
const enterWaits = signal(false);
results.subscribe(({ pending }) => {
  if (pending || !enterWaits.peek()) return;
  enterWaits.value = false;
  goTo(0);
});

function ask(update: Partial<typeof query.value>): void {
  enterWaits.value = false;
  withoutHistory(() => {
    query.value = { ...query.value, ...update };
  });
}

function press(event: KeyboardEvent): void {
  if (event.isComposing) return;
  if (event.key === "Escape" && !query.value.text) focusGraph();
  else if (event.key === "Escape")
    ask({ text: "" }); // Firefox would leave the text
  else if (event.key === "Enter" && results.value.pending) enterWaits.value = true;
  else if (event.key === "ArrowUp" || (event.key === "Enter" && event.shiftKey))
    goTo(Math.max(0, active.value) - 1);
  else if (event.key === "ArrowDown" || event.key === "Enter") goTo(active.value + 1);
  else return;
  event.preventDefault();
}

export function SearchBox(): JSX.Element {
  const { panel } = words.value;
  const { text, regex } = query.value;
  return (
    <search class="search">
      <Icon name="search" />
      <input
        type="search"
        aria-label={panel.search}
        placeholder={(model.isEmbedded ? words.value.exporting : panel).searchHint}
        spellcheck={false}
        value={text}
        onInput={(event) => ask({ text: event.currentTarget.value })}
        onFocus={prepareSearch}
        onKeyDown={press}
      />
      <button
        type="button"
        class="quiet"
        aria-label={panel.regex}
        title={panel.regex}
        aria-pressed={regex}
        onClick={() => ask({ regex: !regex })}
      >
        <code>.*</code>
      </button>
    </search>
  );
}

export function Results(): JSX.Element {
  const { panel, scene } = words.value;
  const { value, error, pending, retry } = results.value;
  const all = hits.value;
  const summary =
    value && (value.total > all.length ? panel.firstHits(all.length, value.total) : panel.hits(value.total));
  const pathOf = (index: number): string[] =>
    all[index].scope.split("/").map((name) => nameOf({ kind: "scope", name }, scene));
  const row = (index: number, place: object, listWidth: number): JSX.Element => {
    const { link, scope } = all[index];
    const [main, own] = labelOf(link, words.value, true);
    const aside = own || (link.kind === "op" ? moduleLeftOut(link.name, scope) : "");
    const width = listWidth - ROW_PADDING;
    const neighbours = [index - 1, index + 1].filter((at) => all[at]).map(pathOf);
    return (
      // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list holds the focus and takes the keys
      <div
        key={link.id}
        role="option"
        aria-selected={index === active.value}
        title={[link.name, scope].filter(Boolean).join("\n")}
        onClick={() => goTo(index)}
        {...place}
      >
        <span class="text">
          {fitText(main, MAIN, width)}{" "}
          <span class="muted">{aside && fitText(aside, MAIN, width - textWidth(`${main} `, MAIN))}</span>
        </span>
        <span class="text muted where">
          {scope ? tellingPath(pathOf(index), neighbours, NOTE, width) : words.value.kinds[link.kind]}
        </span>
      </div>
    );
  };
  return (
    <>
      <p class={`summary ${error ? "failed" : "muted"}`} role="status" aria-busy={pending}>
        {error ?? summary}
        {retry && (
          <button type="button" class="link" onClick={retry}>
            {words.value.common.retry}
          </button>
        )}
      </p>
      {all.length > 0 && (
        <List
          key={value?.q}
          role="listbox"
          label={panel.results}
          count={all.length}
          rowHeight={40}
          active={active.value}
          row={row}
          onMove={goTo}
        />
      )}
    </>
  );
}
