/** What a PDF must know of a TrueType font, read here so that the page needs no font parser or compressor. */

import { deflateSync } from "node:zlib";
import type { PdfFont } from "../src/paint/pdf-text.ts";

export function pdfFont(name: string, bytes: Uint8Array): PdfFont {
  const file = Buffer.from(bytes);
  const tables = new Map<string, Buffer>();
  for (let at = 12; at < 12 + 16 * file.readUInt16BE(4); at += 16)
    tables.set(file.toString("latin1", at, at + 4), file.subarray(file.readUInt32BE(at + 8)));
  const [head, hhea, hmtx, cmap] = ["head", "hhea", "hmtx", "cmap"].map((tag) => tables.get(tag) as Buffer);
  const scaled = (length: number): number => Math.round((1000 * length) / head.readUInt16BE(18));
  const widthOf = (glyph: number): number =>
    scaled(hmtx.readUInt16BE(4 * Math.min(glyph, hhea.readUInt16BE(34) - 1)));
  return {
    name,
    bold: name.includes("-600-"),
    italic: name.endsWith("italic"),
    box: [36, 38, 40, 42].map((at) => scaled(head.readInt16BE(at))),
    ascent: scaled(hhea.readInt16BE(4)),
    descent: scaled(hhea.readInt16BE(6)),
    glyphs: Object.fromEntries([...glyphsIn(cmap)].map(([code, glyph]) => [code, [glyph, widthOf(glyph)]])),
    length: file.length,
    deflated: deflateSync(file, { level: 9 }).toString("hex"),
  };
}

/** Each character's code and glyph, from the table's format 4, which covers the basic plane. */
function* glyphsIn(cmap: Buffer): Generator<[number, number]> {
  const table = Array.from({ length: cmap.readUInt16BE(2) }, (_, at) =>
    cmap.subarray(cmap.readUInt32BE(8 + 8 * at)),
  ).find((each) => each.readUInt16BE(0) === 4);
  if (!table) throw new Error("The font has no character map of format 4.");
  const size = table.readUInt16BE(6);
  for (let at = 0; at < size; at += 2) {
    const places = [14, 16 + size, 16 + 2 * size, 16 + 3 * size].map((start) => start + at);
    const [last, first, delta, offset] = places.map((place) => table.readUInt16BE(place));
    for (let code = first; code <= Math.min(last, 0xfffe); code++) {
      const base = offset ? table.readUInt16BE(places[3] + offset + 2 * (code - first)) : code;
      const glyph = offset && !base ? 0 : (base + delta) & 0xffff;
      if (glyph) yield [code, glyph];
    }
  }
}
