/** The design tokens of the page, the canvas and the SVG, each as a light and a dark value. */

import type { Box } from "../source/api-types.ts";

export type ThemeName = "light" | "dark";
export type Category = NonNullable<Box["category"]>;
type Hue = readonly [hue: number, saturation: number, weight: "solid" | "tint"];
type Pair = readonly [light: string, dark: string];

export const FONT_FAMILY = 'Inter, system-ui, "PingFang SC", "Microsoft YaHei", sans-serif';

const COLORS = {
  canvas: ["#fbfcfd", "#11151c"],
  surface: ["#ffffff", "#1a202a"],
  sunken: ["#f1f4f8", "#242c39"],
  line: ["#dde2ea", "#2f3947"],
  text: ["#1b2330", "#e6ebf2"],
  muted: ["#566274", "#a0acbd"],
  accent: ["#2757c6", "#8db1ff"],
  accentSoft: ["#e4edff", "#22345a"],
  onAccent: ["#ffffff", "#0e1626"],
  danger: ["#b4231c", "#ff9d96"],
  dangerSoft: ["#fdecea", "#3f1f1f"],
  warning: ["#8a5600", "#f2c063"],
  added: ["#14753c", "#62d68c"],
  removed: ["#b4231c", "#ff9d96"],
  changed: ["#8a5600", "#f2c063"],
  inferred: ["#6b4fb3", "#bba8f0"],
  edge: ["#7e8a9c", "#75839a"],
  selected: ["#2757c6", "#8db1ff"],
  incoming: ["#0b8560", "#4cd3a3"],
  outgoing: ["#c9530b", "#ffa25e"],
  mark: ["#ffd43b", "#f5c518"],
  onMark: ["#3d2f00", "#2b2100"],
  scope: ["#eaf0fa", "#232e42"],
  scopeLine: ["#8499bd", "#5b719a"],
  frameEven: ["#f3f6fc", "#161c27"],
  frameOdd: ["#fdfeff", "#1b2331"],
  frameLine: ["#b4c2da", "#3c4b66"],
} as const satisfies Record<string, Pair>;

/** Hue and saturation. The layers that do the heavy work are solid, the rest are tinted. */
const SWATCHES = {
  convolution: [221, 62, "solid"],
  linear: [252, 48, "solid"],
  attention: [300, 38, "solid"],
  recurrent: [188, 72, "solid"],
  embedding: [335, 50, "solid"],
  normalization: [168, 50, "tint"],
  activation: [22, 88, "tint"],
  softmax: [305, 52, "tint"],
  pooling: [110, 42, "tint"],
  reduction: [80, 48, "tint"],
  arithmetic: [45, 80, "tint"],
  layout: [215, 16, "tint"],
  quantization: [262, 62, "tint"],
  dropout: [30, 14, "tint"],
  control: [195, 70, "tint"],
  loss: [355, 70, "tint"],
  optimizer: [340, 36, "tint"],
  data: [40, 22, "tint"],
  other: [220, 6, "tint"],
  input: [158, 60, "tint"],
  output: [210, 85, "tint"],
  added: [140, 65, "tint"],
  removed: [3, 85, "tint"],
  changed: [42, 95, "tint"],
} as const satisfies Record<Category | "input" | "output" | NonNullable<Box["change"]>, Hue>;

const CLASS_HUES = [215, 150, 25, 285, 52, 185, 335, 95];

/** From least to most: hue, saturation, and the lightness in light and in dark. */
const HEAT = [
  [52, 90, 92, 14],
  [44, 95, 80, 20],
  [32, 95, 68, 27],
  [16, 80, 44, 38],
  [355, 72, 36, 46],
];

export type SwatchName = keyof typeof SWATCHES;

export interface Swatch {
  fill: string;
  line: string;
  text: string;
  note: string;
}

export type Theme = Record<keyof typeof COLORS, string> & {
  swatches: Record<SwatchName, Swatch>;
  classes: Swatch[];
  heat: Swatch[];
};

function hex(hue: number, saturation: number, lightness: number): string {
  const spread = (saturation / 100) * Math.min(lightness, 100 - lightness);
  const channel = (offset: number): string => {
    const sector = (offset + hue / 30) % 12;
    const value = lightness - spread * Math.max(-1, Math.min(sector - 3, 9 - sector, 1));
    return Math.round(value * 2.55)
      .toString(16)
      .padStart(2, "0");
  };
  return `#${channel(0)}${channel(8)}${channel(4)}`;
}

/** Lightness of the fill, line, text and note. */
const LIGHTNESS = {
  light: { solid: [46, 37, 100, 94], tint: [91, 56, 17, 28] },
  dark: { solid: [42, 60, 100, 92], tint: [19, 42, 90, 78] },
} as const;

function buildSwatch([hue, saturation, weight]: Hue, name: ThemeName): Swatch {
  const calm = name === "dark" && weight === "tint" ? saturation * 0.65 : saturation;
  // At equal lightness cyan is far brighter than blue, and white text on it would be faint.
  const darker = weight === "solid" && hue < 200 ? 15 : 0;
  const [fill, line, text, note] = LIGHTNESS[name][weight].map((lightness, at) =>
    hex(hue, calm, lightness - (at < 2 ? darker : 0)),
  );
  return { fill, line, text, note };
}

function heatSwatch([hue, saturation, light, dark]: number[], name: ThemeName): Swatch {
  const [lightness, outwards] = name === "light" ? [light, -1] : [dark, 1];
  const text = hex(hue, saturation, lightness < 50 ? 100 : 12);
  return {
    fill: hex(hue, saturation, lightness),
    line: hex(hue, 60, lightness + 20 * outwards),
    text,
    note: text,
  };
}

function buildTheme(name: ThemeName): Theme {
  const colors = Object.entries(COLORS).map(([token, pair]) => [token, pair[name === "light" ? 0 : 1]]);
  const swatches = Object.entries(SWATCHES).map(([swatch, hue]) => [swatch, buildSwatch(hue, name)]);
  return {
    ...Object.fromEntries(colors),
    swatches: Object.fromEntries(swatches),
    classes: CLASS_HUES.map((hue) => buildSwatch([hue, 90, "tint"], name)),
    heat: HEAT.map((step) => heatSwatch(step, name)),
  };
}

export const THEMES: Record<ThemeName, Theme> = { light: buildTheme("light"), dark: buildTheme("dark") };

export function cssTokens(): string {
  const kebab = (token: string): string => token.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
  const lines = Object.entries(COLORS).map(([token, pair]) => `--${kebab(token)}: light-dark(${pair});`);
  return `:root { --font: ${FONT_FAMILY}; ${lines.join(" ")} }`;
}
