/** A box in words. */

import { tellingName } from "../../scene/content";
import { lastSegment, nameOf, shortType } from "../../scene/format";
import type { Box, Link } from "../../source/api-types";
import type { Words } from "../text/en";

export const kindText = (box: Box, { kinds }: Words): string => kinds[box.origin ?? box.kind];

export function describe(box: Box, words: Words): string {
  const parts = [box.op ?? kindText(box, words), nameOf(box, words.scene), box.members && `×${box.members}`];
  parts.push(
    box.pattern?.labels.map(words.scene.title).join(", "),
    box.variant && words.scene.title(box.variant[1]),
  );
  return parts.filter(Boolean).join(" ");
}

/** An operator goes by its type and then its name; anything else by its name alone. */
export function labelOf(link: Link, words: Words, short = false): [main: string, aside: string] {
  const { kind, op, name } = link;
  if (kind !== "op" || !op) return [nameOf(link, words.scene) || words.panel.unnamed, ""];
  const aside = short ? lastSegment(name) : name;
  return [op, aside === op ? "" : aside];
}

/** As the canvas labels it, so a `MatMul` is told from the next by `q_proj`. */
export const shortLabelOf = (box: Box, words: Words): [main: string, aside: string] =>
  box.kind === "op" && box.op ? [shortType(box), tellingName(box)] : labelOf(box, words, true);
