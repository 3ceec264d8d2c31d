/** Takes the place of d3-transition, which d3-zoom imports only to stop transitions. The camera starts none. */

import { selection } from "d3-selection";

export function interrupt(): void {}

selection.prototype.interrupt = function <T>(this: T): T {
  return this;
};
