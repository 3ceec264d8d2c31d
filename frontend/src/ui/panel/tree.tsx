/** The scope tree. It has no state of its own: what is open here is what is open on the canvas. */

import { computed } from "@preact/signals";
import type { JSX } from "preact";
import { CHANGE_SIGNS } from "../../paint/badges";
import { grouped, nameOf } from "../../scene/format";
import { shownMember } from "../../scene/view";
import type { Box } from "../../source/api-types";
import { destination, glideTo, viewport } from "../canvas/camera";
import { showing } from "../canvas/framing";
import { Icon } from "../common/icon";
import { words } from "../common/preferences";
import { withoutHistory } from "../viewer/address";
import { marks } from "../viewer/answers";
import { change, type Edit } from "../viewer/change";
import { step, toggle } from "../viewer/edits";
import { Dot } from "../viewer/help";
import { select, selectedNode, shown } from "../viewer/state";
import { kindText, shortLabelOf } from "./describe";
import { List } from "./list";

interface Row {
  box: Box;
  parent: Row | null;
  level: number;
  position: number;
  siblings: number;
  /** False for the members that a repeat does not show. */
  drawn: boolean;
  open: boolean;
}

const rows = computed<Row[]>(() => {
  if (!shown.value) return [];
  const { view, store } = shown.value;
  function childrenOf(parent: Row | null): Row[] {
    const scope = store.scopes.get(parent?.box.id ?? view.root);
    if (!scope) return [];
    const member = shownMember(view, parent?.box ?? null, scope);
    return scope.boxes.map((box, position) => {
      const drawn = member === null || member === position;
      const level = (parent?.level ?? 0) + 1;
      return {
        box,
        parent,
        level,
        position,
        siblings: scope.boxes.length,
        drawn,
        open: drawn && view.open.has(box.id),
      };
    });
  }
  const found: Row[] = [];
  const stack = childrenOf(null).reverse();
  for (let row = stack.pop(); row; row = stack.pop()) {
    found.push(row);
    if (row.open) for (const child of childrenOf(row).reverse()) stack.push(child);
  }
  return found;
});

const active = computed(() => rows.value.findIndex((row) => row.box.id === selectedNode.value?.drawnAs));

/** Steps a repeat to this member. */
const steppingTo =
  ({ box, parent, position }: Row): Edit =>
  async (draft) => {
    if (parent) await step(parent.box.id, () => position)(draft);
    draft.selection = { id: box.id, drawnAs: box.id };
    draft.aim = { to: "show" };
  };

function choose(row: Row): void {
  const rect = shown.value?.picture.rectOf(row.box.id);
  if (!rect) {
    void change(steppingTo(row));
    return;
  }
  select(row.box.id);
  glideTo(showing(rect, viewport.value, destination()));
}

function openOrClose(row: Row): void {
  if (!row.box.openable) return;
  void change(async (draft) => {
    if (!row.drawn) await steppingTo(row)(draft);
    if (draft.view.open.has(row.box.id) === row.open) await toggle(row.box.id)(draft);
  });
}

function pressSideways(event: KeyboardEvent): void {
  const row = rows.value[active.value];
  if (!row || (event.key !== "ArrowRight" && event.key !== "ArrowLeft")) return;
  event.preventDefault();
  const inwards = event.key === "ArrowRight";
  const next = inwards ? row.open && rows.value[active.value + 1] : !row.open && row.parent;
  if (next) withoutHistory(() => choose(next));
  else if (inwards !== row.open) openOrClose(row);
}

function Item({
  row,
  place,
}: {
  row: Row;
  place: { id: string; style: Record<string, string> };
}): JSX.Element {
  const { box, level, open } = row;
  const [main, aside] = shortLabelOf(box, words.value);
  const marked = marks.value.value?.counts.get(box.id);
  const size = box.members ? `×${box.members}` : box.kind === "scope" && box.ops ? grouped(box.ops) : "";
  const click = ({ target, detail }: MouseEvent): void => {
    const onArrow = (target as Element).closest(".twist") !== null;
    if (onArrow ? detail < 2 : detail === 2) openOrClose(row);
    else if (!onArrow) choose(row);
  };
  return (
    // biome-ignore lint/a11y/useKeyWithClickEvents lint/a11y/useFocusableInteractive: the list holds the focus and takes the keys
    <div
      role="treeitem"
      id={place.id}
      style={{ ...place.style, paddingLeft: `${Math.min(level, 12) * 12 - 8}px` }}
      aria-level={level}
      aria-posinset={row.position + 1}
      aria-setsize={row.siblings}
      aria-expanded={box.openable ? open : undefined}
      aria-selected={box.id === selectedNode.value?.drawnAs}
      title={nameOf(box, words.value.scene)}
      onClick={click}
    >
      <span class="twist">{box.openable && <Icon name={open ? "down" : "right"} />}</span>
      {box.kind === "scope" ? (
        <span class={`sample scope ${box.origin}`} />
      ) : (
        <Dot
          swatch={box.kind === "op" ? (box.category ?? "other") : box.kind === "weight" ? "data" : box.kind}
        />
      )}
      <span class="unseen">{kindText(box, words.value)}</span>
      <span class="text">
        {main} <span class="muted">{aside}</span>
      </span>
      {box.change && <span class={`sign ${box.change}`}>{CHANGE_SIGNS[box.change]}</span>}
      {box.changes ? <span class="tag warning">{`Δ ${box.changes}`}</span> : null}
      {box.errors ? <span class="tag error">{words.value.viewer.errors(box.errors)}</span> : null}
      {marked && box.openable ? <span class="count">{grouped(marked)}</span> : null}
      {marked && !box.openable ? (
        <span class="marked" role="img" aria-label={words.value.panel.marked} />
      ) : null}
      <span class="muted size">{size}</span>
    </div>
  );
}

export function Tree(): JSX.Element | null {
  const all = rows.value;
  if (!all.length) return null;
  return (
    <List
      key={shown.value?.view.root}
      role="tree"
      label={words.value.panel.tree}
      count={all.length}
      rowHeight={24}
      active={active.value}
      row={(index, place) => <Item key={all[index].box.id} row={all[index]} place={place} />}
      onMove={(index) => withoutHistory(() => choose(all[index]))}
      onKey={pressSideways}
    />
  );
}
