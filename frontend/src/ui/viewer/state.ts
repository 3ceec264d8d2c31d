/** All that the viewer's parts share. */

import { computed, signal } from "@preact/signals";
import type { Direction } from "../../layout/types";
import type { ButtonName, Point } from "../../scene/hit";
import type { Picture } from "../../scene/picture";
import type { View } from "../../scene/view";
import type { Box, ModelItem, TraceRequest } from "../../source/api-types";
import type { Projection, Sizes } from "../../source/model";
import type { ScopeStore } from "../../source/scope-store";
import type { Viewpoint } from "../canvas/viewpoint";
import { remembered } from "../common/preferences";

const { model: id = "", name = "", embedded } = document.body.dataset;

/** A comparison has the ids of both models. An embedded model is part of an exported page, with no server. */
export const model = { id, name, isComparison: id.includes("~"), isEmbedded: embedded !== undefined };

/** Whether the server has the model's weights. */
export const weights = signal((document.body.dataset.weights ?? "stored") as ModelItem["weights"]);

/** What the camera does when a picture arrives. */
export type Aim =
  | { to: "fit" }
  /** The same boxes with more to say: nothing moves. */
  | { to: "stay" }
  /** Keeps the zoom, and the selection or else what is in the middle. An overview stays an overview. */
  | { to: "keep" }
  /** Keeps a box, or one of its buttons, where it is on screen, and under the pointer if there is one. */
  | { to: "hold"; id: string; inPlaceOf?: string; button?: ButtonName; pointer?: Point }
  /** Brings the selection into view. */
  | { to: "show" }
  | { to: "return"; viewpoint: Viewpoint };

/** A node or scope and the box that draws it, or the tensors of an edge. */
export type Selection = { id: string; drawnAs: string } | { tensors: string[] } | null;

export interface Place {
  projection: Projection;
  store: ScopeStore;
  view: View;
  direction: Direction;
}

export const shown = signal<(Place & { picture: Picture; aim: Aim }) | null>(null);
export const selection = signal<Selection>(null);
export const query = signal({ text: "", regex: false });
export const trace = signal<TraceRequest | null>(null);
/** The start of a path whose end has yet to be chosen. */
export const pathStart = signal<string | null>(null);

/** Whether a picture has had time to reach the screen. What can wait for that does. */
export const drawn = signal(false);
export const dims = signal<Sizes>([]);
/** The sizes that analysis has an answer for. Every change of picture takes that answer up. */
export const analysedWith = signal<Sizes | null>(null);
export const analysisFailure = signal<string | null>(null);
/** What the colours mean; empty for the kind of operator. */
export const colour = signal("");

export const busy = signal(false);
export const error = signal<string | null>(null);
/** How to try again what failed with this message, if that could help. */
export const failedAttempt = signal<{ error: string; retry(): void } | null>(null);
/** A passing remark. */
export const notice = signal<string | null>(null);
export const helpOpen = signal(false);
export const contextMenu = signal<Point | null>(null);

export const useProxies = remembered("proxies", true);
export const useFolds = remembered("folds", true);
export const showMinimap = remembered("minimap", true);
export const showLegend = remembered("legend", false);
// A notebook's frame may have no width yet.
export const showPanel = remembered("panel", innerWidth > 760 || innerWidth === 0);

export const store = computed(() => shown.value?.store ?? null);

export const selectedNode = computed(() =>
  selection.value && "id" in selection.value ? selection.value : null,
);

/** The selection's box in the picture, or -1. */
export const selectedIndex = computed(() =>
  selectedNode.value ? (shown.value?.picture.indexOf(selectedNode.value.drawnAs) ?? -1) : -1,
);

export const selectedBox = computed<Box | null>(
  () => shown.value?.picture.scene.boxes[selectedIndex.value]?.box ?? null,
);

export function select(id: string | null, drawnAs = id): void {
  selection.value = id === null || drawnAs === null ? null : { id, drawnAs };
}
