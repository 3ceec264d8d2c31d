/** The ways to move through a model, each as an edit of the view. */

import type { ButtonName, Point } from "../../scene/hit";
import { shownBoxes, shownChildren, shownMember, viewOf } from "../../scene/view";
import type { Box } from "../../source/api-types";
import type { NoiseName, Projection } from "../../source/model";
import { type Draft, type Edit, firstView, openProjection } from "./change";
import { selectedNode } from "./state";

function setOpen(draft: Draft, ids: string[], open: boolean): void {
  const next = new Set(draft.view.open);
  for (const id of ids) open ? next.add(id) : next.delete(id);
  draft.view = { ...draft.view, open: next };
}

function setMember(draft: Draft, repeat: string, member: number): void {
  draft.view = { ...draft.view, members: new Map(draft.view.members).set(repeat, member) };
}

const boxesBelow = ({ view, store }: Draft, id: string): Box[] =>
  shownBoxes(view, store.scopes, id, id === view.root ? null : store.box(id));

/** Opens scopes, and goes on through each that would show just one closed scope. */
async function openThrough(draft: Draft, ids: string[]): Promise<void> {
  const { store } = draft;
  for (let level = ids; level.length; ) {
    setOpen(draft, level, true);
    await store.load(level, draft.signal);
    level = level.flatMap((id) => {
      const scope = store.scopes.get(id);
      const children = scope ? shownChildren(draft.view, store.box(id), scope) : [];
      return children.length === 1 && children[0].kind === "scope" ? [children[0].id] : [];
    });
  }
}

export const toggle =
  (id: string, pointer?: Point): Edit =>
  async (draft) => {
    draft.aim = { to: "hold", id, pointer };
    if (draft.view.open.has(id)) setOpen(draft, [id], false);
    else await openThrough(draft, [id]);
  };

function aimAt(draft: Draft, id: string | null): string {
  draft.aim = id === null ? { to: "keep" } : { to: "hold", id };
  return id ?? draft.view.root;
}

/** A null `id` means the whole picture, here and below. */
export const openAll =
  (id: string | null, unroll = false): Edit =>
  async (draft) => {
    const { store, view, signal } = draft;
    const unrolls = (repeat: string): boolean => unroll || view.unrolled.has(repeat);
    draft.view = await store.applyOpenList(view, aimAt(draft, id), ["*"], unrolls, signal);
  };

export const closeAll =
  (id: string | null): Edit =>
  (draft) => {
    const below = boxesBelow(draft, aimAt(draft, id)).map((box) => box.id);
    if (id !== null) return setOpen(draft, below, false);
    draft.view = viewOf(draft.view.root);
    draft.aim = { to: "fit" };
  };

export const openLevel: Edit = (draft) => {
  const closed = boxesBelow(draft, aimAt(draft, null)).filter(
    ({ id, kind }) => kind === "scope" && !draft.view.open.has(id),
  );
  return openThrough(
    draft,
    closed.map(({ id }) => id),
  );
};

export const closeLevel: Edit = (draft) => {
  const open = boxesBelow(draft, aimAt(draft, null))
    .map(({ id }) => id)
    .filter((id) => draft.view.open.has(id));
  const parents = new Set(open.map((id) => draft.store.parentOf(id)));
  setOpen(
    draft,
    open.filter((id) => !parents.has(id)),
    false,
  );
};

export const backToFirstView: Edit = (draft) => {
  draft.view = firstView(draft.store);
};

/** Opens in one member what is open in another, and moves the selection along. */
async function mirror(draft: Draft, from: string, to: string): Promise<void> {
  const { store } = draft;
  const selected = selectedNode.peek()?.drawnAs;
  for (let pairs = [[from, to]]; pairs.length; ) {
    const twin = pairs.find(([model]) => model === selected)?.[1];
    if (twin) draft.selection = { id: twin, drawnAs: twin };
    const isOpen = new Set(draft.view.open);
    const twins = (open: boolean): string[] =>
      pairs.filter(([a]) => isOpen.has(a) === open).map(([, b]) => b);
    setOpen(draft, twins(false), false);
    setOpen(draft, twins(true), true);
    await store.load(twins(true), draft.signal);
    pairs = pairs
      .filter(([model]) => isOpen.has(model))
      .flatMap((pair) => {
        const [models, copies] = pair.map((id) => store.scopes.get(id)?.boxes ?? []);
        return models.flatMap((model, at) =>
          copies[at]?.openable === model.openable ? [[model.id, copies[at].id]] : [],
        );
      });
  }
}

/** `choose` takes the member that is shown and gives the one to show. A pressed `button` stays in place. */
export const step =
  (id: string, choose: (member: number) => number, button?: ButtonName): Edit =>
  async (draft) => {
    draft.aim = { to: "hold", id, button };
    const scope = draft.store.scopes.get(id);
    const member = scope ? shownMember(draft.view, draft.store.box(id), scope) : null;
    if (!scope || member === null) return;
    const next = (choose(member) + scope.boxes.length) % scope.boxes.length;
    setMember(draft, id, next);
    await mirror(draft, scope.boxes[member].id, scope.boxes[next].id);
    if (!button && draft.selection && "id" in draft.selection)
      draft.aim = { to: "hold", id: draft.selection.drawnAs, inPlaceOf: selectedNode.peek()?.drawnAs };
  };

export const toggleUnrolled =
  (id: string, button?: ButtonName): Edit =>
  async (draft) => {
    draft.aim = { to: "hold", id, button };
    const unrolled = new Set(draft.view.unrolled);
    const wasUnrolled = unrolled.delete(id);
    draft.view = { ...draft.view, unrolled: wasUnrolled ? unrolled : unrolled.add(id) };
    if (wasUnrolled || !draft.view.open.has(id)) await openThrough(draft, [id]);
  };

export const focus =
  (id: string): Edit =>
  (draft) => {
    draft.view = { ...draft.view, root: id };
  };

export const unfocus: Edit = async (draft) => {
  const { root } = draft.view;
  const { ancestors } = await draft.store.source.details({ id: root }, draft.signal);
  if (ancestors.length) await reveal({ id: root }, ancestors[0].id)(draft);
  else backToFirstView(draft);
};

export async function project(draft: Draft, projection: Projection): Promise<void> {
  const sameTree = projection.tree === draft.projection.tree;
  draft.store = await openProjection(projection, draft.signal);
  draft.projection = projection;
  draft.aim = { to: "keep" };
  if (!sameTree) draft.view = firstView(draft.store);
}

const flipped = (hide: NoiseName[], noise: NoiseName): NoiseName[] =>
  hide.includes(noise) ? hide.filter((other) => other !== noise) : [...hide, noise].sort();

export const toggleNoise =
  (noise: NoiseName): Edit =>
  (draft) =>
    project(draft, { ...draft.projection, hide: flipped(draft.store.overview.hide, noise) });

export const keepPlace: Edit = (draft) => {
  draft.aim = { to: "keep" };
};

export const toggleDirection: Edit = (draft) => {
  draft.direction = draft.direction === "down" ? "right" : "down";
  draft.aim = { to: "keep" };
};

/** Selects a node and does what it takes to see it: opens, steps, unhides and leaves the focus. */
export const reveal =
  (which: { id: string } | { name: string }, root?: string): Edit =>
  async (draft) => {
    const { signal } = draft;
    const { box, ancestors, drawn_as, hidden_by } = await draft.store.source.details(which, signal);
    if (hidden_by) await toggleNoise(hidden_by)(draft);
    const chain = [...ancestors.map(({ id }) => id), drawn_as];
    const start = Math.max(0, chain.indexOf(root ?? draft.view.root));
    const [top, ...inside] = chain.slice(start);
    draft.view = { ...draft.view, root: top };
    draft.selection = { id: box.id, drawnAs: drawn_as };
    draft.aim = { to: inside.length ? "show" : "fit" };
    if (!inside.length) return;
    const scopes = inside.slice(0, -1);
    setOpen(draft, scopes, true);
    await draft.store.load([top, ...scopes], signal);
    scopes.forEach((id, at) => {
      if (draft.store.box(id)?.origin !== "repeat") return;
      const members = draft.store.scopes.get(id)?.boxes ?? [];
      setMember(
        draft,
        id,
        Math.max(
          0,
          members.findIndex((member) => member.id === inside[at + 1]),
        ),
      );
    });
  };
