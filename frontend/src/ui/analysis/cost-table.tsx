/** Costs by scope or by operator type, sortable, with shares of the whole model. */

import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { COST_NAMES, costMeasure, formulaOf, isCost, marked } from "../../scene/measures";
import type { Box } from "../../source/api-types";
import { Icon } from "../common/icon";
import { language, words } from "../common/preferences";
import { shortLabelOf } from "../panel/describe";
import { asked } from "../viewer/answers";
import { change } from "../viewer/change";
import { reveal } from "../viewer/edits";
import { colour, query, selectedNode, showPanel, store } from "../viewer/state";
import { formulaText } from "./formula";
import { type DataMeasure, dataMeasures } from "./own-data";
import { analysis } from "./state";

const ROWS_AT_A_TIME = 100;

export const byType = signal(false);
/** The rows whose state is not the usual one, which is open at the top level of the first view. */
const flipped = signal<ReadonlySet<string>>(new Set());
/** By scope, how many rows were asked for. */
const wanted = signal<ReadonlyMap<string, number>>(new Map());
const order = signal<{ by: string; rising: boolean } | null>(null);

interface Row {
  box: Box;
  level: number;
  open: boolean;
}

/** Stands for the rows of a scope that are not shown yet. */
interface Rest {
  scope: string;
  level: number;
  shown: number;
  left: number;
}

/** One's own data comes first, because further columns may have to be scrolled to. */
function columns(): Map<string, DataMeasure> {
  const totals = analysis.value?.totals;
  const costs = COST_NAMES.map((name): [string, DataMeasure] => [
    name,
    { ...costMeasure(name), label: words.value.costs.names[name], total: totals?.[name] ?? 0 },
  ]);
  return new Map([
    ...(byType.value ? [] : [...dataMeasures.value].filter(([, { isPeak }]) => !isPeak)),
    ...costs,
  ]);
}

/** The column that was clicked, else the one that colours the graph, else the most telling one. */
function sorting(): { by: string; rising: boolean } {
  const known = columns();
  if (order.value && (order.value.by === "name" || known.has(order.value.by))) return order.value;
  const by = known.has(colour.value) ? colour.value : analysis.value?.totals.macs ? "macs" : "params";
  return { by, rising: false };
}

function sorted(boxes: Box[]): Box[] {
  const { by, rising } = sorting();
  const measure = columns().get(by);
  const compare = (a: Box, b: Box): number =>
    measure
      ? (measure.of(a) ?? 0) - (measure.of(b) ?? 0)
      : a.name.localeCompare(b.name, "en", { numeric: true });
  return boxes.toSorted((a, b) => (rising ? compare(a, b) : compare(b, a)));
}

function isOpen(id: string): boolean {
  const now = store.value;
  const usually = !!now && now.overview.open.includes(id) && now.parentOf(id) === now.overview.graphs[0].id;
  return usually !== flipped.value.has(id);
}

const loaded = asked(() => {
  const [now, ids] = [store.value, [...flipped.value]];
  if (!now) return null;
  return async (signal) => {
    // Parents were opened before their children, and the other tree has other scopes.
    for (const id of ids) if (now.box(id)?.openable) await now.load([id], signal);
    return now;
  };
});

function scopeRows(): (Row | Rest)[] {
  const now = loaded.value.value;
  if (!now) return [];
  const childrenOf = (scope: string, level: number): (Row | Rest)[] => {
    const boxes = now.scopes.get(scope)?.boxes.filter(({ kind }) => kind === "op" || kind === "scope") ?? [];
    const shown = wanted.value.get(scope) ?? ROWS_AT_A_TIME;
    const rows = sorted(boxes)
      .slice(0, shown)
      .map((box) => ({ box, level, open: box.openable && isOpen(box.id) }));
    const left = boxes.length - shown;
    return [...rows, ...(left > 0 ? [{ scope, level, shown, left }] : [])].reverse();
  };
  const rows: (Row | Rest)[] = [];
  const stack = childrenOf(now.overview.graphs[0].id, 0);
  for (let row = stack.pop(); row; row = stack.pop()) {
    rows.push(row);
    if ("box" in row && row.open) stack.push(...childrenOf(row.box.id, row.level + 1));
  }
  return rows;
}

function typeRows(): Row[] {
  const boxes = (analysis.value?.op_types ?? []).map(
    ({ op, count, costs }): Box => ({
      id: op,
      name: op,
      kind: "scope",
      openable: false,
      members: count,
      costs,
    }),
  );
  return sorted(boxes).map((box) => ({ box, level: 0, open: false }));
}

function flip(id: string): void {
  const next = new Set(flipped.value);
  flipped.value = next.delete(id) ? next : next.add(id);
}

function follow({ id, name }: Box): void {
  if (!byType.value) return void change(reveal({ id }));
  showPanel.value = true;
  query.value = { text: `op:${name}`, regex: false };
}

const wholeModel = (): Box => ({
  id: "",
  name: "",
  kind: "scope",
  openable: false,
  costs: analysis.value?.totals,
});

function Cell({ box, name, measure }: { box: Box; name: string; measure: DataMeasure }): JSX.Element {
  const value = measure.of(box);
  const partial = !!measure.isPartial?.(box);
  if (!value) {
    const formula = box.costs && isCost(name) ? formulaOf(box.costs, name) : undefined;
    return (
      <td class="muted" title={formula && formulaText(formula)}>
        {formula || partial ? "?" : "–"}
      </td>
    );
  }
  const share = measure.total ? value / measure.total : null;
  // Of a whole that leaves something out, no share is known. The bars still compare the rows.
  const percent =
    !measure.isPartial?.(wholeModel()) &&
    share?.toLocaleString(language.value, { style: "percent", maximumFractionDigits: 1 });
  const exact = marked(value, partial, (known) => known.toLocaleString(language.value));
  return (
    <td title={[exact, percent].filter(Boolean).join(" · ")}>
      {marked(value, partial, measure.text)}
      <span class="share" style={{ width: `${100 * Math.max(0, Math.min(1, share ?? 0))}%` }} />
    </td>
  );
}

function Name({ row: { box, level, open } }: { row: Row }): JSX.Element {
  const [main, aside] = shortLabelOf(box, words.value);
  return (
    <th scope="row">
      <div style={{ paddingLeft: `${Math.min(level, 8) * 10}px` }}>
        {box.openable ? (
          <button
            type="button"
            class="twist quiet"
            aria-label={words.value.costs.inside(main)}
            aria-expanded={open}
            onClick={() => flip(box.id)}
          >
            <Icon name={open ? "down" : "right"} />
          </button>
        ) : (
          <span class="twist" />
        )}
        <button type="button" class="link" title={box.name} onClick={() => follow(box)}>
          {main} <span class="muted">{box.members ? `×${box.members}` : aside}</span>
        </button>
      </div>
    </th>
  );
}

/** Each press doubles the rows, so that thousands are a few presses away. */
function More({ rest: { scope, level, shown, left }, span }: { rest: Rest; span: number }): JSX.Element {
  const show = (): void => {
    wanted.value = new Map(wanted.value).set(scope, 2 * shown);
  };
  return (
    <tr class="more">
      <td colSpan={span} style={{ paddingLeft: `${24 + Math.min(level, 8) * 10}px` }}>
        <button type="button" class="link" onClick={show}>
          {words.value.costs.showMore(Math.min(shown, left), left)}
        </button>
      </td>
    </tr>
  );
}

function Heading({ name, label }: { name: string; label: string }): JSX.Element {
  const { by, rising } = sorting();
  const sort = (): void => {
    order.value = { by: name, rising: by === name ? !rising : name === "name" };
  };
  return (
    <th scope="col" aria-sort={by !== name ? undefined : rising ? "ascending" : "descending"}>
      <button type="button" class="link" title={label} onClick={sort}>
        {label}
      </button>
    </th>
  );
}

export function CostTable(): JSX.Element {
  const { panel, start } = words.value;
  const all = [...columns()];
  return (
    <table class="costs" style={{ "--columns": all.length }}>
      <thead>
        <tr>
          <Heading name="name" label={start.name} />
          {all.map(([name, { label }]) => (
            <Heading key={name} name={name} label={label} />
          ))}
        </tr>
      </thead>
      <tbody>
        <tr class="total">
          <th scope="row">{panel.model}</th>
          {all.map(([name, measure]) => (
            <Cell
              key={name}
              box={wholeModel()}
              name={name}
              measure={{ ...measure, of: () => measure.total, total: 0 }}
            />
          ))}
        </tr>
        {(byType.value ? typeRows() : scopeRows()).map((row) =>
          "scope" in row ? (
            <More key={`rest of ${row.scope}`} rest={row} span={all.length + 1} />
          ) : (
            <tr key={row.box.id} aria-current={row.box.id === selectedNode.value?.drawnAs}>
              <Name row={row} />
              {all.map(([name, measure]) => (
                <Cell key={name} box={row.box} name={name} measure={measure} />
              ))}
            </tr>
          ),
        )}
      </tbody>
    </table>
  );
}
