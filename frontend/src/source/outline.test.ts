import { afterEach, expect, test, vi } from "vitest";
import { sendOutline } from "./outline";

afterEach(() => vi.unstubAllGlobals());

/** The sizes of the requests to a server that asks for one more range each time, and how it all ends. */
async function sentTo(length: number): Promise<{ sizes: number[]; answer: unknown }> {
  const sizes: number[] = [];
  vi.stubGlobal("document", { body: { dataset: {} } });
  vi.stubGlobal("fetch", async (_: string, { body }: { body: Blob }) => {
    const files = [{ file: 0, ranges: [[sizes.push(body.size) * length, length]], walks: [] }];
    return Response.json({ wanted: { token: "t", files, small_bytes: 2 ** 40, most_bytes: 2 ** 40 } });
  });
  const files = [{ name: "net", data: new Blob(Array(256).fill(new Blob([new Uint8Array(2 ** 20)]))) }];
  return { sizes, answer: await sendOutline(files, {}, new AbortController().signal, (send) => send()) };
}

test("no server gets more than 64 MiB, or can ask without end", async () => {
  const large = await sentTo(2 ** 24);
  expect([large.answer, large.sizes.length]).toEqual([null, 4]);
  const small = await sentTo(2 ** 14);
  expect([small.answer, small.sizes.length]).toEqual([null, 97]);
});
