/** Text in a PDF: set in the fonts that it embeds, and mapped back to Unicode for searching and copying. */

import type { TextStyle } from "./surface";

/** One file of the bundled font. Lengths are in thousandths of an em. */
export interface PdfFont {
  name: string;
  bold: boolean;
  italic: boolean;
  box: number[];
  ascent: number;
  descent: number;
  /** By character code. */
  glyphs: Record<number, [glyph: number, width: number]>;
  /** Of the TrueType file, and that file compressed, in hexadecimal. */
  length: number;
  deflated: string;
}

/** Adds an object to the document, and returns the reference to it. */
export type AddObject = (dictionary: string, stream?: string) => string;

/** Too large to embed. Readers have a stand-in for each of Adobe's standard East Asian fonts. */
interface ReadersFont {
  name: string;
  letters: RegExp;
  encoding: string;
  collection: string;
}

const READERS_FONTS: ReadersFont[] = [
  {
    name: "STSong-Light",
    letters: /[←-↓∞≈≠≤≥\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]/,
    encoding: "UniGB-UCS2-H",
    collection: "/Ordering (GB1) /Supplement 4",
  },
  {
    name: "HYSMyeongJo-Medium",
    letters: /[\uac00-\ud7a3]/,
    encoding: "UniKS-UCS2-H",
    collection: "/Ordering (Korea1) /Supplement 1",
  },
];
const EM = 1000;
const MOST_PER_MAPPING = 100;

const hex = (code: number): string => code.toString(16).padStart(4, "0");
const utf16 = (text: string): string =>
  text
    .split("")
    .map((unit) => hex(unit.charCodeAt(0)))
    .join("");

interface Run {
  font: PdfFont | ReadersFont;
  codes: string;
  /** A character that no font has. */
  lacking?: string;
}

export class Typesetter {
  /** The characters that are drawn as a box. */
  readonly lacking = new Set<string>();
  /** Each font in use, with the character and width of each of its glyphs that is. */
  private readonly used = new Map<Run["font"], Map<number, [string, number]>>();

  /** Latin fonts come first. */
  constructor(private readonly fonts: PdfFont[]) {}

  /** The operators that show a line of text on a page whose y points down. */
  show(text: string, x: number, y: number, { size, bold, italic = false, centred }: TextStyle): string {
    const weighted = this.fonts.filter((font) => font.bold === bold && (italic || !font.italic));
    const choices = weighted.sort((a, b) => +b.italic - +a.italic);
    const runs: Run[] = [];
    let width = 0;
    for (const character of text) {
      const code = character.codePointAt(0) ?? 0;
      const own = choices.find(({ glyphs }) => code in glyphs);
      const readers = own ? undefined : READERS_FONTS.find(({ letters }) => letters.test(character));
      const [glyph, advance] = own?.glyphs[code] ?? [readers ? code : 0, EM];
      const font = own ?? readers ?? choices[0];
      this.used.set(font, (this.used.get(font) ?? new Map()).set(glyph, [character, advance]));
      width += (advance * size) / EM;
      const last = runs[runs.length - 1];
      if (!glyph) this.lacking.add(character);
      if (glyph && last?.font === font && !last.lacking) last.codes += hex(glyph);
      else runs.push({ font, codes: hex(glyph), lacking: glyph ? undefined : character });
    }
    const shown = runs.map(({ font, codes, lacking }) => {
      const operators = `/${font.name} ${size} Tf <${codes}> Tj`;
      return lacking ? `/Span <</ActualText <feff${utf16(lacking)}>>> BDC ${operators} EMC` : operators;
    });
    return `BT 1 0 0 -1 ${(centred ? x - width / 2 : x).toFixed(2)} ${y.toFixed(2)} Tm ${shown.join(" ")} ET`;
  }

  /** Adds the fonts in use, and returns the entries of the page's font dictionary. */
  resources(add: AddObject): string {
    return [...this.used]
      .map(([font, glyphs]) => {
        glyphs.delete(0);
        const own = "glyphs" in font ? embedded(font, [...glyphs], add) : named(font, add);
        return `/${font.name} ${add(`/Type /Font /Subtype /Type0 /BaseFont /${font.name} ${own}`)}`;
      })
      .join(" ");
  }
}

function describe({
  name,
  box,
  ascent,
  descent,
  italic,
}: Omit<PdfFont, "glyphs" | "bold" | "length" | "deflated">): string {
  return (
    `/Type /FontDescriptor /FontName /${name} /Flags 4 /FontBBox [${box.join(" ")}] /StemV 80 ` +
    `/ItalicAngle ${italic ? -9.4 : 0} /Ascent ${ascent} /Descent ${descent} /CapHeight 730`
  );
}

function named({ name, encoding, collection }: ReadersFont, add: AddObject): string {
  const descriptor = add(
    describe({ name, box: [0, -120, EM, 880], ascent: 880, descent: -120, italic: false }),
  );
  const font = add(
    `/Type /Font /Subtype /CIDFontType0 /BaseFont /${name} /FontDescriptor ${descriptor} ` +
      `/CIDSystemInfo <</Registry (Adobe) ${collection}>>`,
  );
  return `/Encoding /${encoding} /DescendantFonts [${font}]`;
}

function embedded(font: PdfFont, glyphs: [number, [string, number]][], add: AddObject): string {
  const file = add(`/Filter [/ASCIIHexDecode /FlateDecode] /Length1 ${font.length}`, `${font.deflated}>`);
  const descriptor = add(`${describe(font)} /FontFile2 ${file}`);
  const widths = glyphs.map(([glyph, [, width]]) => `${glyph} [${width}]`);
  const descendant = add(
    `/Type /Font /Subtype /CIDFontType2 /BaseFont /${font.name} /FontDescriptor ${descriptor} ` +
      "/CIDSystemInfo <</Registry (Adobe) /Ordering (Identity) /Supplement 0>> " +
      `/CIDToGIDMap /Identity /W [${widths.join(" ")}]`,
  );
  const lines = [
    "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
    "/CIDSystemInfo <</Registry (Adobe) /Ordering (UCS) /Supplement 0>> def",
    "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
    "1 begincodespacerange\n<0000> <ffff>\nendcodespacerange",
  ];
  for (let at = 0; at < glyphs.length; at += MOST_PER_MAPPING) {
    const some = glyphs.slice(at, at + MOST_PER_MAPPING);
    const pairs = some.map(([glyph, [character]]) => `<${hex(glyph)}> <${utf16(character)}>`);
    lines.push(`${some.length} beginbfchar`, ...pairs, "endbfchar");
  }
  lines.push("endcmap CMapName currentdict /CMap defineresource pop end end");
  return `/Encoding /Identity-H /DescendantFonts [${descendant}] /ToUnicode ${add("", lines.join("\n"))}`;
}
