import { expect, test } from "vitest";
import { merged, type Range, walked } from "./pieces";

const varint = (value: number): number[] =>
  value < 128 ? [value] : [(value % 128) | 128, ...varint(Math.floor(value / 128))];
const field = (number: number, content: number[]): number[] => [
  ...varint(number * 8 + 2),
  ...varint(content.length),
  ...content,
];
const filled = (count: number, byte: number): number[] => new Array(count).fill(byte);
const WEIGHT = 0xee;
// Field 7 holds a graph, whose field 5 holds a tensor, whose field 9 holds its data.
const layout = [{ 26: -2, 58: 1 }, { 42: 2 }, { 74: -1 }] as Record<string, number>[];

async function keptOf(bytes: number[]): Promise<number[]> {
  const data = Uint8Array.from(bytes);
  const read = async (offset: number, length: number) => data.slice(offset, offset + length);
  const ranges = await walked(read, { start: 0, end: data.length, layout }, 100);
  return merged(ranges).flatMap(([offset, length]) => bytes.slice(offset, offset + length));
}

const tensor = (data: number[]): number[] => field(5, [8, 3, ...field(9, data), 0x15, 1, 2, 3, 4]);

test("a walk keeps all but the large tensors", async () => {
  const graph = [tensor(filled(70_000, WEIGHT)), field(1, filled(70_000, 1)), tensor(filled(100, 2))].flat();
  const model = [8, 0x96, 1, ...field(7, [...graph, ...tensor(filled(101, WEIGHT))]), 0x19, ...filled(8, 3)];
  expect(await keptOf(model)).toEqual(model.filter((byte) => byte !== WEIGHT));
});

test("a walk keeps no weight of a file that is cut short or damaged", async () => {
  const model = field(7, tensor(filled(5000, WEIGHT)));
  expect(await keptOf(model.slice(0, 3000))).not.toContain(WEIGHT);
  expect(await keptOf([0, ...model])).not.toContain(WEIGHT);
});

test("a walk ends where numbers stand in place of a text", async () => {
  const text = field(3, filled(5000, 65));
  expect(await keptOf([...text, 8, 1])).toEqual([...text, 8, 1]);
  expect(await keptOf(field(3, [8, 2, ...filled(5000, WEIGHT)]))).not.toContain(WEIGHT);
});

test("ranges that touch are joined", () => {
  const ranges: Range[] = [
    [10, 5],
    [0, 4],
    [30, 0],
    [4, 2],
    [11, 2],
  ];
  expect(merged(ranges)).toEqual([
    [0, 6],
    [10, 5],
  ]);
});
