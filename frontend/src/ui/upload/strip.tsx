/** The strip below a graph whose weights are on their way. Its content is fetched only for such a model. */

import { signal } from "@preact/signals";
import type { ComponentType, JSX } from "preact";
import "../../styles/upload.css";
import { weights } from "../viewer/state";

export const stripContent = signal<ComponentType | null>(null);
/** The whole files gave another graph than the one on show. */
export const isRedrawn = signal(false);

/** It has its room from the first frame, so that the graph does not move. */
export function ArrivalStrip(): JSX.Element | null {
  const Content = stripContent.value;
  if (weights.value !== "arriving" && !isRedrawn.value) return null;
  return <div class="arrival">{Content && <Content />}</div>;
}
