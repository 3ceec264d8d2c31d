/** Where the camera stood at each address, so that Back and Forward return there. */

import { destination, isUntouched, viewport } from "../canvas/camera";
import { middleBox, viewpointAt } from "../canvas/viewpoint";
import { type Aim, shown } from "./state";

const MOST_VISITS = 200;

const visits = new Map<string, Aim>();
let address: string | null = null;

/** The browser escapes an address in its own way. */
const keyOf = (search: string): string => new URLSearchParams(search).toString();

export function arriveAt(search: string): void {
  address = keyOf(search);
}

/** Call this while the camera is still on the picture that is being left. */
export function noteViewpoint(): void {
  const [picture, size, pose] = [shown.peek()?.picture, viewport.peek(), destination()];
  if (!picture || address === null) return;
  const viewpoint = viewpointAt(picture, middleBox(picture, size, pose), size, pose);
  visits.delete(address);
  visits.set(address, isUntouched() ? { to: "fit" } : { to: "return", viewpoint });
  if (visits.size > MOST_VISITS) visits.delete([...visits.keys()][0]);
}

export const wayBackTo = (search: string): Aim | undefined => visits.get(keyOf(search));
