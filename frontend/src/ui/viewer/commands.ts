/** Every action, once: toolbars, menus, keys and the help all come from this table. */

import { effect, type Signal } from "@preact/signals";
import type { ServerFormat } from "../../export/download";
import { mayEdit, visitor } from "../../source/visitor";
import { showCosts } from "../analysis/state";
import { destination, glideTo, viewport, zoomBy } from "../canvas/camera";
import { fitted, onScreen, showing } from "../canvas/framing";
import { moveTo, pressArrow } from "../canvas/graph";
import type { IconName } from "../common/icon";
import { words } from "../common/preferences";
import { places, stepThroughChanges } from "../compare/state";
import { culprits, stepThroughCulprits } from "../run/actions";
import { commentingOn, hasNotes, showComments, teamDialog } from "../team/state";
import type { Words } from "../text/en";
import { details } from "./answers";
import { cancelChanges, change, type Edit, fail } from "./change";
import * as edits from "./edits";
import { flushAddress } from "./history";
import { toggleTree } from "./other-tree";
import * as state from "./state";

export type CommandName = keyof Words["commands"];

export interface Command {
  /** Values of `KeyboardEvent.key`; the first is the one shown. */
  keys?: string[];
  icon?: IconName;
  /** How to run it now, or nothing while it does not apply. */
  action(): (() => unknown) | null | undefined | false;
  checked?(): boolean;
}

const { shown, selectedBox, selectedIndex, selectedNode } = state;

const editing = (edit: Edit) => () => change(edit);
const always =
  (edit: Edit): Command["action"] =>
  () =>
    shown.value !== null && editing(edit);

const onOpenable =
  (edit: (id: string) => Edit): Command["action"] =>
  () =>
    selectedBox.value?.openable && editing(edit(selectedBox.value.id));

/** The repeat that is or holds the selection, or with no selection the first open one. */
function currentRepeat(): { id: string; stepping: boolean } | null {
  const boxes = shown.value?.picture.scene.boxes ?? [];
  let at = selectedIndex.value < 0 ? boxes.findIndex((box) => box.stepper) : selectedIndex.value;
  while (at >= 0 && boxes[at].box?.origin !== "repeat") at = boxes[at].parent;
  return at < 0 ? null : { id: boxes[at].id, stepping: typeof boxes[at].stepper?.index === "number" };
}

const stepping =
  (by: number): Command["action"] =>
  () => {
    const repeat = currentRepeat();
    return repeat?.stepping && editing(edits.step(repeat.id, (member) => member + by));
  };

/** Among a numerical diff's culprits while they are listed, and else among a comparison's edits. */
const moving =
  (by: 1 | -1): Command["action"] =>
  () =>
    culprits.value.length
      ? () => stepThroughCulprits(by)
      : places.value.length > 0 && (() => stepThroughChanges(by));

const tracing =
  (direction: "up" | "down"): Command["action"] =>
  () => {
    const id = selectedNode.value?.id;
    return id !== undefined && !state.model.isEmbedded && (() => setTo(state.trace, { id, direction }));
  };

function setTo<T>(target: Signal<T>, value: T): void {
  target.value = value;
}

const flag = (target: Signal<boolean>): Command => ({
  action: () => () => setTo(target, !target.value),
  checked: () => target.value,
});

function clear(): void {
  if (state.busy.value) cancelChanges();
  else if (state.pathStart.value) state.pathStart.value = null;
  else if (state.trace.value) state.trace.value = null;
  else state.select(null);
}

const download = () => import("../../export/download");

const saving =
  (format: ServerFormat): Command["action"] =>
  () =>
    shown.value &&
    !state.model.isEmbedded &&
    !state.model.isComparison &&
    (async () => (await download()).saveFromServer(format));

async function copyLink(): Promise<void> {
  flushAddress();
  await navigator.clipboard.writeText(location.href);
  state.notice.value = words.value.viewer.copied;
}

function focusSearch(): void {
  state.showPanel.value = true;
  // Once the panel is drawn, and before the next key.
  queueMicrotask(() => {
    const field = document.querySelector<HTMLInputElement>("input[type=search]");
    field?.focus();
    field?.select();
  });
}

function startComment(id: string): void {
  state.showPanel.value = true;
  commentingOn.value = { id };
}

/** Keys are then meant for the comment, whose field comes with its node's details. */
function awaitsCommentField(): boolean {
  const wanted = commentingOn.value;
  return !!wanted && wanted.id === selectedNode.value?.id && details.value.pending;
}

const writesNotes = hasNotes && mayEdit(visitor.role);

export const COMMANDS: Record<CommandName, Command> = {
  toggle: { keys: ["Enter", " "], action: onOpenable(edits.toggle) },
  openBelow: { keys: ["o"], icon: "unfold", action: onOpenable(edits.openAll) },
  closeBelow: { keys: ["O"], action: onOpenable(edits.closeAll) },
  openLevel: { keys: ["e"], icon: "unfold", action: always(edits.openLevel) },
  closeLevel: { keys: ["c"], icon: "fold", action: always(edits.closeLevel) },
  openAll: { keys: ["E"], action: always(edits.openAll(null)) },
  unrollAll: { keys: ["R"], action: always(edits.openAll(null, true)) },
  closeAll: { keys: ["C"], action: always(edits.closeAll(null)) },
  firstView: { keys: ["h"], icon: "home", action: always(edits.backToFirstView) },
  focus: { keys: ["f"], icon: "focus", action: onOpenable(edits.focus) },
  unfocus: {
    keys: ["F"],
    action: () =>
      shown.value?.view.root !== state.store.value?.overview.graphs[0].id && editing(edits.unfocus),
  },
  previousMember: { keys: ["["], action: stepping(-1) },
  nextMember: { keys: ["]"], action: stepping(1) },
  unroll: {
    keys: ["r"],
    action() {
      const repeat = currentRepeat();
      return repeat && editing(edits.toggleUnrolled(repeat.id));
    },
  },
  traceUp: { keys: ["u"], icon: "upstream", action: tracing("up") },
  traceDown: { keys: ["d"], icon: "downstream", action: tracing("down") },
  traceBetween: {
    keys: ["t"],
    icon: "path",
    action: () =>
      selectedNode.value &&
      !state.model.isEmbedded &&
      (() => setTo(state.pathStart, selectedNode.value?.id ?? null)),
  },
  parent: {
    keys: ["Backspace"],
    action() {
      const parent = shown.value?.picture.scene.boxes[selectedIndex.value]?.parent ?? -1;
      return parent >= 0 && (() => moveTo(parent));
    },
  },
  child: {
    keys: ["i"],
    action() {
      const boxes = selectedIndex.value < 0 ? [] : (shown.value?.picture.scene.boxes ?? []);
      const child = boxes.findIndex(({ parent, box }) => parent === selectedIndex.value && box);
      return child >= 0 && (() => moveTo(child));
    },
  },
  clear: { keys: ["Escape"], action: () => clear },
  search: { keys: ["/"], action: () => focusSearch },
  zoomIn: { keys: ["+", "="], icon: "plus", action: () => () => zoomBy(1.4) },
  zoomOut: { keys: ["-"], icon: "minus", action: () => () => zoomBy(1 / 1.4) },
  fit: {
    keys: ["0"],
    icon: "fit",
    action() {
      const bounds = shown.value?.picture.bounds;
      return bounds && (() => glideTo(fitted(bounds, viewport.value)));
    },
  },
  centre: {
    keys: ["."],
    action() {
      const rect = shown.value?.picture.layout.rects[selectedIndex.value];
      return rect && (() => glideTo(showing(rect, viewport.value, destination())));
    },
  },
  sideways: {
    keys: ["v"],
    action: always(edits.toggleDirection),
    checked: () => shown.value?.direction === "right",
  },
  declared: {
    keys: ["s"],
    action: () => !state.model.isEmbedded && always(toggleTree)(),
    checked: () => shown.value?.projection.tree === "declared",
  },
  costs: {
    keys: ["a"],
    icon: "bars",
    ...flag(showCosts),
    ...(state.model.isComparison && { action: () => null }),
  },
  nextChange: {
    keys: ["n"],
    icon: "downstream",
    action: moving(1),
  },
  previousChange: {
    keys: ["N"],
    icon: "upstream",
    action: moving(-1),
  },
  folds: flag(state.useFolds),
  proxies: flag(state.useProxies),
  minimap: { keys: ["m"], ...flag(state.showMinimap) },
  legend: { keys: ["l"], icon: "legend", ...flag(state.showLegend) },
  panel: { keys: ["p"], icon: "panel", ...flag(state.showPanel) },
  fullScreen: {
    keys: ["z"],
    icon: "fullScreen",
    action: () =>
      document.fullscreenEnabled &&
      (() =>
        document.fullscreenElement
          ? document.exitFullscreen()
          : document.documentElement.requestFullscreen()),
  },
  saveSvg: {
    keys: ["x"],
    icon: "download",
    action: () => shown.value && (async () => (await download()).saveSvg()),
  },
  savePng: { action: () => shown.value && (async () => (await download()).savePng()) },
  savePdf: {
    action: () => shown.value && !state.model.isEmbedded && (async () => (await download()).savePdf()),
  },
  saveSlide: {
    action: () => shown.value && !state.model.isEmbedded && (async () => (await download()).savePdf(16 / 9)),
  },
  saveHtml: { action: saving("html") },
  saveCsv: { action: saving("csv") },
  saveMarkdown: { action: saving("md") },
  saveJson: { action: saving("json") },
  comment: {
    keys: writesNotes ? ["k"] : [],
    icon: "comment",
    action() {
      const id = selectedNode.value?.id;
      return writesNotes && id !== undefined && (() => startComment(id));
    },
  },
  comments: {
    keys: hasNotes ? ["K"] : [],
    icon: "comment",
    ...flag(showComments),
    ...(!hasNotes && { action: () => null }),
  },
  views: {
    keys: hasNotes ? ["b"] : [],
    icon: "bookmark",
    action: () => hasNotes && (() => setTo(teamDialog, "views")),
  },
  share: {
    icon: "share",
    action: () => writesNotes && visitor.hasAccounts && (() => setTo(teamDialog, "share")),
  },
  copyLink: {
    icon: "link",
    action: () => isSecureContext && !state.model.isEmbedded && visitor.role !== "shared" && copyLink,
  },
  help: { keys: ["?"], icon: "help", action: () => () => setTo(state.helpOpen, true) },
};

export const commandNames = Object.keys(COMMANDS) as CommandName[];

export async function run(name: CommandName): Promise<void> {
  try {
    await (COMMANDS[name].action() || undefined)?.();
  } catch (cause) {
    fail(cause, () => run(name));
  }
}

export function keyText(name: CommandName): string | undefined {
  const key = COMMANDS[name].keys?.[0];
  return key
    ?.replace(/^[A-Z]$/, "Shift+$&")
    .replace(/^[a-z]$/, (letter) => letter.toUpperCase())
    .replace("Escape", "Esc");
}

/** The context-menu key opens the menu at the selection. */
function menuAtSelection(): void {
  const rect = shown.value?.picture.layout.rects[selectedIndex.value];
  state.contextMenu.value = rect ? onScreen(rect, destination()) : { x: 80, y: 20 };
}

export function listenForKeys(): void {
  addEventListener("keydown", (event) => {
    const target = event.target as Element;
    const withModifier =
      (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState("AltGraph");
    if (
      event.defaultPrevented ||
      withModifier ||
      (awaitsCommentField() && event.key !== "Escape") ||
      target.closest("input, textarea, select, dialog, [role=menu]")
    )
      return;
    if (pressArrow(event)) return;
    if ((event.key === "Enter" || event.key === " ") && target.closest("a, button, summary")) return;
    const name = commandNames.find((name) => COMMANDS[name].keys?.includes(event.key));
    if (!name && event.key !== "ContextMenu") return;
    event.preventDefault();
    if (name) void run(name);
    else menuAtSelection();
  });
  effect(() => {
    const [id, to] = [state.pathStart.value, selectedNode.value?.id];
    if (id === null || to === undefined || to === id) return;
    state.pathStart.value = null;
    state.trace.value = { direction: "between", id, to };
  });
}
