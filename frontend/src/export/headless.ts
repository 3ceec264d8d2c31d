/** What `opscope export` runs in QuickJS: the page's own scene, layout and SVG code, without a page. */

import { layout } from "../layout";
import type { Direction } from "../layout/types";
import { colourBy } from "../paint/colouring";
import { toSvg } from "../paint/svg";
import { THEMES, type ThemeName } from "../paint/theme";
import { buildScene } from "../scene/build";
import { layoutInput, Picture } from "../scene/picture";
import { viewOf } from "../scene/view";
import type { ScopeView } from "../source/api-types";
import { en } from "../ui/text/en";
import { colourTitle, figureArea, pngScale } from "./figure";

interface Request {
  /** The one that fills the picture, and then those that are open. */
  scopes: ScopeView[];
  unroll: boolean;
  theme: ThemeName;
  direction: Direction;
  colour: string;
}

/** JSON in and out, which is all that crosses to Python. */
export function draw(request: string): string {
  const { scopes, unroll, theme: themeName, direction, colour }: Request = JSON.parse(request);
  const [root, ...open] = scopes.map(({ id }) => id);
  const view = { ...viewOf(root, open), unrolled: new Set(unroll ? open : []) };
  const byId = new Map(scopes.map((scope) => [scope.id, scope]));
  const scene = buildScene(view, byId, { words: en.scene, proxies: true });
  const picture = new Picture(scene, layout(layoutInput(scene, direction)), direction);
  const theme = THEMES[themeName];
  const colouring = colourBy(scene, colour, theme, en.scene);
  const title = colourTitle(colour, en);
  const area = figureArea(picture, colouring, title);
  const svg = toSvg(picture, theme, colouring, title);
  return JSON.stringify({ svg, width: area.width, height: area.height, png_scale: pngScale(area) });
}
