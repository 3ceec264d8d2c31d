/**
 * Passes files from a viewer to a start page in a new tab. A navigation would lose them, and a viewer's
 * scripts hold one model for good, so it cannot become another viewer as the start page does.
 */

import { urlOf } from "../../source/http";
import type { Destination, NamedFile } from "../../source/library";

const READY = "opscope.ready-for-files";

function onMessageFrom(source: Window, take: (data: unknown) => boolean): void {
  addEventListener("message", function listener(event) {
    if (event.source === source && event.origin === location.origin && take(event.data))
      removeEventListener("message", listener);
  });
}

/** False if the browser allows no new tab. */
export function passToNewTab(files: NamedFile[], to: Destination): boolean {
  const tab = open(urlOf("/models"));
  if (!tab) return false;
  onMessageFrom(tab, (data) => {
    if (data === READY) tab.postMessage({ files, to }, location.origin);
    return data === READY;
  });
  return true;
}

export function takeFromOpener(take: (files: NamedFile[], to: Destination) => unknown): void {
  const viewer: Window | null = window.opener;
  if (!viewer) return;
  onMessageFrom(viewer, (data) => {
    const { files, to } = Object(data);
    if (files) take(files, to);
    return !!files;
  });
  viewer.postMessage(READY, location.origin);
}
