/** Saves the view as it stands. Pictures are drawn here; the server writes the rest. */

import { layout } from "../layout";
import { canvasSurface } from "../paint/canvas-surface";
import { toPdf } from "../paint/pdf";
import type { PdfFont } from "../paint/pdf-text";
import { toSvg } from "../paint/svg";
import { THEMES } from "../paint/theme";
import { layoutInput, MOST_FOLDED, Picture } from "../scene/picture";
import { roomOfFigure } from "../scene/room";
import { request, respond } from "../source/http";
import { dimParameters, pagePath } from "../source/model";
import { dataMeasures } from "../ui/analysis/own-data";
import { colouring } from "../ui/analysis/state";
import { chosenTheme, themeName, words } from "../ui/common/preferences";
import { currentQuery } from "../ui/viewer/history";
import { colour, dims, model, notice, shown, useFolds } from "../ui/viewer/state";
import { colourTitle, figureArea, paintFigure, pngScale } from "./figure";

export type ServerFormat = "html" | "csv" | "md" | "json";

function save(content: Blob, extension: string): void {
  const href = URL.createObjectURL(content);
  Object.assign(document.createElement("a"), { href, download: `${model.name}.${extension}` }).click();
  URL.revokeObjectURL(href);
}

const keyTitle = (): string =>
  dataMeasures.value.get(colour.value)?.label ?? colourTitle(colour.value, words.value);

/** The picture on screen, folded as a figure is. With a `ratio`, it fills that shape. */
function asFigure(picture: Picture, ratio?: number): Picture {
  const { scene, direction } = picture;
  if (scene.boxes.length > MOST_FOLDED) return picture;
  const room = ratio || useFolds.value ? roomOfFigure(direction, ratio) : undefined;
  return new Picture(scene, layout(layoutInput(scene, direction, room)), direction);
}

export function saveSvg(): void {
  if (!shown.value) return;
  const svg = toSvg(asFigure(shown.value.picture), THEMES[themeName.value], colouring.value, keyTitle());
  save(new Blob([svg], { type: "image/svg+xml" }), "svg");
}

export async function savePng(): Promise<void> {
  if (!shown.value) return;
  const picture = asFigure(shown.value.picture);
  const area = figureArea(picture, colouring.value, keyTitle());
  const scale = pngScale(area);
  const tooLarge = new Error(words.value.exporting.tooLarge);
  if (scale === null) throw tooLarge;
  const canvas = document.createElement("canvas");
  canvas.width = Math.floor(area.width * scale);
  canvas.height = Math.floor(area.height * scale);
  const context = canvas.getContext("2d");
  if (!context) throw tooLarge;
  context.setTransform(scale, 0, 0, scale, -area.x * scale, -area.y * scale);
  paintFigure(canvasSurface(context), picture, THEMES[themeName.value], colouring.value, keyTitle());
  const png = await new Promise<Blob | null>((resolve) => canvas.toBlob(resolve));
  if (!png) throw tooLarge;
  save(png, "png");
}

export async function savePdf(ratio?: number): Promise<void> {
  if (!shown.value) return;
  const [picture, colours, title] = [asFigure(shown.value.picture, ratio), colouring.value, keyTitle()];
  const fonts = await request<PdfFont[]>("/static/build/export/pdf-fonts.json");
  const { pdf, lacking } = toPdf(fonts, picture, THEMES[themeName.value], colours, title, ratio);
  save(new Blob([pdf], { type: "application/pdf" }), "pdf");
  if (lacking.length) notice.value = words.value.exporting.noFont(lacking[0]);
}

/** Without what an exported page cannot show: a trace, and colours from the user's own data. */
function portableAddress(): string {
  const address = new URLSearchParams(currentQuery());
  address.delete("trace");
  if (dataMeasures.value.has(colour.value)) address.delete("color");
  return address.toString();
}

export async function saveFromServer(format: ServerFormat): Promise<void> {
  if (!shown.value) return;
  const { projection, view, store } = shown.value;
  const query = new URLSearchParams([["tree", projection.tree], ...dimParameters(dims.value)]);
  if (projection.hide) query.set("hide", projection.hide.join());
  const body = JSON.stringify({
    to: format,
    scope: view.root === store.overview.graphs[0].id ? null : view.root,
    address: portableAddress(),
    theme: chosenTheme.value,
  });
  notice.value = words.value.exporting.preparing;
  const init = { method: "POST", headers: { "Content-Type": "application/json" }, body };
  const response = await respond(`${pagePath(model.id)}/export?${query}`, init);
  save(await response.blob(), format);
}
