/** What `opscope export` runs in QuickJS: the page's own scene, layout and painting code, without a page. */

import { layout } from "../layout";
import type { Direction } from "../layout/types";
import { colourBy } from "../paint/colouring";
import { toPdf } from "../paint/pdf";
import type { PdfFont } from "../paint/pdf-text";
import { toSvg } from "../paint/svg";
import { THEMES, type ThemeName } from "../paint/theme";
import { buildScene } from "../scene/build";
import { layoutInput, Picture } from "../scene/picture";
import { roomOfFigure } from "../scene/room";
import { viewOf } from "../scene/view";
import type { ScopeView } from "../source/api-types";
import { en } from "../ui/text/en";
import { colourTitle, figureArea, pngScale } from "./figure";

interface Request {
  /** The one that fills the picture, and then those that are open. */
  scopes: ScopeView[];
  unframed: string[];
  unroll: boolean;
  theme: ThemeName;
  direction: Direction;
  colour: string;
  /** Of width to height, for a slide. */
  ratio: number | null;
  /** Only if a PDF is wanted. */
  fonts: PdfFont[] | null;
}

/** JSON in and out, which is all that crosses to Python. */
export function draw(request: string): string {
  const {
    scopes,
    unframed,
    unroll,
    theme: themeName,
    direction,
    colour,
    ratio,
    fonts,
  }: Request = JSON.parse(request);
  const [root, ...open] = scopes.map(({ id }) => id);
  const view = { ...viewOf(root, open), unrolled: new Set(unroll ? open : []) };
  const byId = new Map(scopes.map((scope) => [scope.id, scope]));
  const scene = buildScene(view, byId, { words: en.scene, proxies: true, unframed });
  const room = roomOfFigure(direction, ratio ?? undefined);
  const picture = new Picture(scene, layout(layoutInput(scene, direction, room)), direction);
  const theme = THEMES[themeName];
  const colouring = colourBy(scene, colour, theme, en.scene);
  const title = colourTitle(colour, en);
  const area = figureArea(picture, colouring, title, ratio ?? undefined);
  const figure = [picture, theme, colouring, title, ratio ?? undefined] as const;
  const file = fonts ? toPdf(fonts, ...figure) : { svg: toSvg(...figure) };
  return JSON.stringify({
    svg: "",
    ...file,
    width: area.width,
    height: area.height,
    png_scale: pngScale(area),
  });
}
