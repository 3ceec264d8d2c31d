/** What each kind of box says, and how large that makes it. The painters use the same measures. */

import type { Box, Row } from "../source/api-types";
import { countText, detailOf, lastSegment, nameOf, type SceneWords, shapeText, shortType } from "./format";
import { marked } from "./measures";
import { type Strip, stripOfMembers, stripOfRepeat, stripSize } from "./pattern";
import { type Font, fitText, textWidth } from "./text";
import type { Content, Look, SceneRow } from "./types";

export const TITLE: Font = { size: 13, bold: true };
export const NOTE: Font = { size: 12, bold: false };
export const BADGE: Font = { size: 12, bold: true };
export const LABEL: Font = { size: 12, bold: false };

export const PAD = 10;
export const GAP = 7;
export const HEADER = 26;
export const ROW = 16;
export const FRAME_HEADER = 28;
/** The room of the open-or-close sign, and of each stepper button. */
export const BUTTON = 20;
/** How far the cards of a stack reach past the front one. */
export const STACK = 6;

/** Enough for `32 heads, 16 KV heads, window 1024`. */
const WIDEST_FIGURES = 220;
const WIDEST_TITLE = 230;
const WIDEST_OP_NAME = 120;

const line = (title: string, note: string, before: number, height: number): Content => ({
  title,
  note,
  badge: "",
  rows: [],
  width: Math.ceil(before + textWidth(title, TITLE) + (note ? GAP + textWidth(note, NOTE) : 0) + PAD),
  height,
});

export const badgeWidth = (badge: string): number => (badge ? textWidth(badge, BADGE) + 12 : 0);

/** An operator's own name, unless it only repeats the type, as `Conv_3` and `Add-op12` do. */
export function tellingName(box: Box): string {
  if (box.detail) return box.detail;
  const name = lastSegment(box.name);
  const stem = name.replace(/^node_/, "").replace(/(_\d+|-op\d+)$/, "");
  return (stem.toLowerCase() === shortType(box).toLowerCase() && stem !== name.replace(/_\d+$/, "")) ||
    stem === shortType(box) ||
    /^\d+$/.test(name)
    ? ""
    : name;
}

/** A scalar or short list says most by its value, and anything else by its shape. */
const rowText = ({ shape, preview }: Row, words: SceneWords): string =>
  preview !== undefined && (shape?.length ?? 0) <= 1 ? `= ${preview}` : shapeText(shape, words) || "?";

function opContent(box: Box, words: SceneWords): Content {
  const title = fitText(shortType(box) || "?", TITLE, WIDEST_TITLE);
  const content = line(title, fitText(tellingName(box), NOTE, WIDEST_OP_NAME), PAD, HEADER);
  if (box.openable) content.width += BUTTON - 4;
  const rows: SceneRow[] = (box.rows ?? []).map((row) => ({
    id: row.id,
    slot: fitText(row.slot, BADGE, 90),
    value: fitText(rowText(row, words), NOTE, 130),
  }));
  if (box.more_rows) rows.push({ id: null, slot: "", value: words.more(box.more_rows) });
  const rowWidths = rows.map(
    (row) => 2 * PAD + textWidth(row.slot, BADGE) + GAP + textWidth(row.value, NOTE),
  );
  return {
    ...content,
    rows,
    width: Math.ceil(Math.max(64, content.width, ...rowWidths)),
    height: HEADER + (rows.length ? rows.length * ROW + 5 : 0),
  };
}

function terminalContent(box: Box, words: SceneWords): Content {
  const { tensor } = box;
  // An edge's label has the shape, but a weight that is a box has no edge.
  const shape = tensor && box.kind === "weight" ? shapeText(tensor.shape, words) : "";
  const note = tensor?.container ?? [tensor?.dtype, shape].filter(Boolean).join(" ");
  const content = line(fitText(box.name, TITLE, WIDEST_TITLE), fitText(note, NOTE, 150), PAD + 4, HEADER);
  return { ...content, width: Math.max(56, content.width + 4) };
}

function twoLines(title: string, note: string, badge: string, indent: number, stacked: boolean): Content {
  const shownTitle = fitText(title, TITLE, WIDEST_TITLE);
  const shownNote = fitText(note, NOTE, WIDEST_FIGURES + 100);
  const first = textWidth(shownTitle, TITLE) + (badge ? GAP + badgeWidth(badge) : 0);
  const extra = stacked ? STACK : 0;
  return {
    title: shownTitle,
    note: shownNote,
    badge,
    rows: [],
    width: Math.ceil(Math.max(110, indent + Math.max(first, textWidth(shownNote, NOTE)) + PAD + 2)) + extra,
    height: 44 + extra,
  };
}

function withStrip(content: Content, strip: Strip | undefined, indent: number): Content {
  if (!strip) return content;
  const [width, height] = stripSize(strip);
  const needed = Math.ceil(indent + width + PAD + STACK);
  return { ...content, strip, width: Math.max(content.width, needed), height: content.height + height };
}

const scopeBadge = ({ members, facts }: Box): string =>
  members ? `×${members}` : String(facts?.precision ?? "");

/** A block goes by what it is, with its figures or else the file's name for it. */
function scopeLines(box: Box, words: SceneWords): [title: string, note: string] {
  const [name, detail] = [nameOf(box, words), box.detail === box.name ? "" : detailOf(box, words)];
  if (!box.block) return [name, detail];
  const figures = box.figures && words.title(box.figures);
  const title = box.origin === "declared" ? words.title(box.detail ?? box.name) : name;
  return [title, figures || (title === name ? "" : name)];
}

function scopeContent(box: Box, words: SceneWords): Content {
  const { params = 0, unknown_weights: unknown, ops } = box;
  const count = params || unknown ? words.params(marked(params, !!unknown, countText)) : "";
  const size = count || (ops ? words.ops(ops) : "");
  const [title, detail] = scopeLines(box, words);
  const note = [fitText(detail, NOTE, box.figures ? WIDEST_FIGURES : 170), size].filter(Boolean).join(" · ");
  const content = twoLines(title, note, scopeBadge(box), BUTTON + 8, box.origin === "repeat");
  if (!note && !box.category && box.origin === "group") content.height = FRAME_HEADER;
  return withStrip(content, stripOfRepeat(box, words), BUTTON + 8);
}

/** The widest text of a stepper, so that stepping moves nothing. */
export const stepperTextWidth = (count: number): number =>
  textWidth(`${count} / ${count}`.replace(/\d/g, "0"), NOTE) + 4;

export function frameContent(box: Box, members: number | null, words: SceneWords): Content {
  const isCall = box.kind === "op";
  const lines = isCall ? [shortType(box), tellingName(box)] : scopeLines(box, words);
  const title = fitText(lines[0], TITLE, WIDEST_TITLE);
  const note = members === null ? fitText(lines[1], NOTE, box.figures ? WIDEST_FIGURES : 160) : "";
  const content = { ...line(title, note, BUTTON + 8, FRAME_HEADER), badge: scopeBadge(box) };
  if (content.badge) content.width += Math.ceil(GAP + badgeWidth(content.badge));
  if (members === null) return { ...content, tailWidth: note ? textWidth(note, NOTE) + PAD + 1 : 0 };
  const stepper = Math.ceil(3 * BUTTON + stepperTextWidth(members));
  const strip = stripOfRepeat(box, words);
  const width = content.width + (strip ? GAP + strip.width : 0) + stepper;
  return { ...content, strip, width, tailWidth: stepper + PAD / 2 };
}

export function restContent(members: Box[], title: string, words: SceneWords): Content {
  const [first, end] = [members[0], members[members.length - 1]].map((member) => nameOf(member, words));
  const last = / (#\d+)$/.exec(end)?.[1] ?? end;
  const content = twoLines(
    title,
    members.length > 1 && first !== end ? `${first} … ${last}` : first,
    "",
    PAD + 2,
    true,
  );
  return withStrip(content, stripOfMembers(members, words), PAD + 2);
}

export function chipContent(text: string): Content {
  const title = fitText(text, NOTE, 170);
  return {
    title,
    note: "",
    badge: "",
    rows: [],
    width: Math.ceil(textWidth(title, NOTE)) + 2 * PAD,
    height: 20,
  };
}

export function closedLook(box: Box): Look {
  return box.kind === "weight" ? "input" : box.kind;
}

export function closedContent(box: Box, words: SceneWords): Content {
  if (box.kind === "op") return opContent(box, words);
  return box.kind === "scope" ? scopeContent(box, words) : terminalContent(box, words);
}
