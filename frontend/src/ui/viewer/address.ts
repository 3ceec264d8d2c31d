/** Keeps the view in the address bar, and the address bar in the view. */

import { effect } from "@preact/signals";
import { writeOpenList } from "../../scene/open-list";
import { shownBoxes, viewOf } from "../../scene/view";
import type { TraceRequest } from "../../source/api-types";
import { ApiError } from "../../source/http";
import { dimParameters, type NoiseName, type Projection, type Sizes } from "../../source/model";
import { shapeOf } from "../../source/shapes";
import { words } from "../common/preferences";
import { cancelChanges, change, type Draft, type Edit, firstView } from "./change";
import { project, reveal } from "./edits";
import { dropWaitingAddress, pushAddress, replaceAddress } from "./history";
import { type Aim, colour, dims, error, type Place, query, selection, shown, trace } from "./state";
import { arriveAt, noteViewpoint, wayBackTo } from "./visits";

const NOISES: NoiseName[] = ["plumbing", "quantize", "shape", "training"];

const listOf = (text: string | null): string[] => (text ? text.split(",") : []);

function viewParameters({ projection, store, view, direction }: Place): Record<string, string | null> {
  const first = firstView(store);
  const open = writeOpenList(view, store.scopes).join();
  const repeats = shownBoxes(view, store.scopes, view.root)
    .filter(({ id, origin }) => origin === "repeat" && view.open.has(id))
    .map(({ id }) => id);
  const unrolled = repeats.filter((id) => view.unrolled.has(id));
  const stepped = repeats.filter((id) => !view.unrolled.has(id) && view.members.get(id));
  const asAtFirst = view.root === first.root && !unrolled.length && !stepped.length;
  return {
    tree: projection.tree === "full" ? null : projection.tree,
    hide: projection.hide?.join() ?? null,
    focus: view.root === first.root ? null : view.root,
    open: asAtFirst && open === writeOpenList(first, store.scopes).join() ? null : open,
    unroll: (unrolled.length > 1 && unrolled.length === repeats.length ? "*" : unrolled.join()) || null,
    at: stepped.map((id) => `${id}:${view.members.get(id)}`).join() || null,
    dir: direction === "down" ? null : direction,
  };
}

function currentSearch(place: Place): string {
  const [selected, traced, { text, regex }] = [selection.value, trace.value, query.value];
  const parameters = {
    ...viewParameters(place),
    node: selected && "id" in selected ? selected.id : null,
    tensor: selected && "tensors" in selected ? selected.tensors[0] : null,
    trace: traced && [traced.direction, traced.id, traced.to].filter(Boolean).join(),
    color: colour.value || null,
    [regex ? "re" : "q"]: text || null,
  };
  // Commas, colons, slashes and equals signs are legal in a query, and escaping them only makes the link longer.
  const readable = (value: string): string =>
    encodeURIComponent(value).replace(/%(2C|3A|2F|3D)/g, decodeURIComponent);
  const pairs = [...Object.entries(parameters), ...dimParameters(dims.value)].flatMap(([key, value]) =>
    value === null ? [] : `${key}=${readable(value)}`,
  );
  return pairs.length ? `?${pairs.join("&")}` : "";
}

function projectionOf(address: URLSearchParams): Projection {
  const hide = listOf(address.get("hide"));
  return {
    tree: address.get("tree") === "declared" ? "declared" : "full",
    hide: address.has("hide") ? NOISES.filter((noise) => hide.includes(noise)) : null,
  };
}

function sizesOf(address: URLSearchParams): Sizes {
  return [...address].flatMap(([key, text]): Sizes => {
    const [, name, value = ""] = /^(.+)=(.*)$/s.exec(text) ?? [];
    if (name && key === "dim" && /^\d{1,13}$/.test(value)) return [[name, Number(value)]];
    const shape = key === "shape" && shapeOf(value);
    return name && shape ? [[name, shape]] : [];
  });
}

function traceOf(address: URLSearchParams): TraceRequest | null {
  const [direction, id, to] = listOf(address.get("trace"));
  const known = direction === "up" || direction === "down" || (direction === "between" && to);
  return known && id ? { direction, id, to } : null;
}

/** A link to something that is not there still opens the model, and says so. */
async function unlessMissing(name: string, attempt: () => void | Promise<void>): Promise<void> {
  try {
    await attempt();
  } catch (cause) {
    if (!(cause instanceof ApiError) || cause.status !== 404) throw cause;
    error.value = words.peek().viewer.notFound(name);
  }
}

async function restoreView(draft: Draft, address: URLSearchParams): Promise<void> {
  const { store, signal } = draft;
  draft.view = firstView(store);
  if (!address.has("open") && !address.has("focus")) return;
  const root = address.get("focus") ?? draft.view.root;
  const members = listOf(address.get("at")).map((entry) => entry.split(":"));
  const view = {
    ...viewOf(root),
    members: new Map(members.map(([id, member]) => [id, Math.max(0, Number.parseInt(member, 10) || 0)])),
  };
  const unroll = new Set(listOf(address.get("unroll")));
  const unrolls = (id: string): boolean => unroll.has("*") || unroll.has(id);
  await unlessMissing(root, async () => {
    draft.view = await store.applyOpenList(view, root, listOf(address.get("open")), unrolls, signal);
  });
}

let restoring = 0;
let replacing = false;

async function restoreTrace(draft: Draft, wanted: TraceRequest | null): Promise<void> {
  draft.trace = null;
  if (!wanted) return;
  const ends = wanted.to ? [wanted.id, wanted.to] : [wanted.id];
  await unlessMissing(ends.join(" / "), async () => {
    await Promise.all(ends.map((id) => draft.store.source.details({ id }, draft.signal)));
    draft.trace = wanted;
  });
}

/** Without an `aim`, the camera goes to what the address selects. */
async function restore(aim?: Aim): Promise<void> {
  const { search } = location;
  const address = new URLSearchParams(search);
  const projection = projectionOf(address);
  const [id, name, tensor] = ["node", "select", "tensor"].map((key) => address.get(key));
  restoring++;
  dropWaitingAddress();
  cancelChanges();
  colour.value = address.get("color") ?? "";
  if (JSON.stringify(sizesOf(address)) !== JSON.stringify(dims.peek())) dims.value = sizesOf(address);
  const edit: Edit = async (draft) => {
    if (JSON.stringify(projection) !== JSON.stringify(draft.projection)) await project(draft, projection);
    draft.direction = address.get("dir") === "right" ? "right" : "down";
    draft.selection = tensor ? { tensors: [tensor] } : null;
    await restoreView(draft, address);
    const which = id ? { id } : name ? { name } : null;
    if (which) await unlessMissing(id ?? name ?? "", () => reveal(which)(draft));
    await restoreTrace(draft, traceOf(address));
    draft.aim = aim ?? { to: "show" };
  };
  await change(edit, { first: projection, retry: () => goToAddress(search, aim) });
  query.value = { text: address.get("re") ?? address.get("q") ?? "", regex: address.has("re") };
  restoring--;
}

function goToAddress(search: string, aim?: Aim): Promise<void> {
  pushAddress(search);
  return restore(aim);
}

/** Runs a small step, such as a keystroke, that does not deserve a stop of the Back button. */
export function withoutHistory(action: () => void): void {
  replacing = true;
  action();
  replacing = false;
}

/** Goes to another view of this model, as a link would. */
export function goToQuery(text: string): Promise<void> {
  return goToAddress(text && `?${text}`);
}

/** Resolves once the address that the page opened with is shown. */
export function followAddress(): Promise<void> {
  addEventListener("popstate", () => restore(wayBackTo(location.search)));
  const restored = restore();
  let last: Place | null = null;
  effect(() => {
    const place = shown.value;
    if (!place) return;
    // A change of picture has noted it already, before the camera moved.
    if (place === last) noteViewpoint();
    last = place;
    const search = currentSearch(place);
    arriveAt(search);
    (restoring || replacing ? replaceAddress : pushAddress)(search);
  });
  return restored;
}
