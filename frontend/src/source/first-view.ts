/** The first view, where the server had it in time to send it with the page. */

import type { Overview } from "./api-types";

/** It is given once: later questions go to the server, which knows if the model has changed. */
export function takeSentOverview(): Overview | null {
  const element = document.getElementById("overview");
  element?.remove();
  return element?.textContent ? JSON.parse(element.textContent) : null;
}
