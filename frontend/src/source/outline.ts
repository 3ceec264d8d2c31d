/** Sends the pieces of a model that its graph needs, as the server asks for them. */

import type { OutlineAnswer, WantedPieces } from "./api-types";
import { ApiError, request } from "./http";
import type { NamedFile } from "./library";
import { merged, type Range, walked } from "./pieces";
import { once } from "./repeats";
import { bytesOf, type Patience } from "./transfers";

/** By these the server tells a file's format. */
const HEAD_BYTES = 8192;
/** The page's own bounds, whatever it is asked for: of a tensor that travels, of all pieces, and of requests. */
const [SMALL_BYTES, MOST_BYTES, MOST_ROUNDS] = [4096, 2 ** 26, 96];

const sizeOf = (ranges: Range[][]): number => ranges.flat().reduce((sum, [, length]) => sum + length, 0);

async function rangesOf(files: NamedFile[], wanted: WantedPieces): Promise<Range[][]> {
  const found = files.map((): Range[] => []);
  const small = Math.min(wanted.small_bytes, SMALL_BYTES);
  for (const { file, ranges, walks } of wanted.files) {
    const read = (offset: number, length: number) => bytesOf(files[file].data.slice(offset, offset + length));
    const kept = await Promise.all(walks.map((walk) => walked(read, walk, small)));
    found[file] = merged([...(ranges as Range[]), ...kept.flat()]);
  }
  return found;
}

/** Null if the graph is too large a part of the model to be worth sending first. */
export function sendOutline(
  files: NamedFile[],
  declared: object,
  signal: AbortSignal,
  patiently: Patience,
): Promise<OutlineAnswer | null> {
  return once([declared], async (key) => {
    function send(ranges: Range[][], after = ""): Promise<OutlineAnswer> {
      const pieces = ranges.flatMap((own, file) => own.map((range) => [file, ...range]));
      const bytes = pieces.map(([file, offset, length]) => files[file].data.slice(offset, offset + length));
      const body = new Blob([JSON.stringify({ ...declared, pieces, after }), "\n", ...bytes]);
      const headers = { "Idempotency-Key": key };
      return patiently(() => request("/api/v1/outlines", { method: "POST", headers, body, signal }));
    }
    let sent = files.map(({ data }) => merged([[0, Math.min(data.size, HEAD_BYTES)]]));
    let answer = await send(sent);
    for (let round = 1; answer.wanted; round++) {
      const more = await rangesOf(files, answer.wanted);
      sent = sent.map((ranges, file) => merged([...ranges, ...more[file]]));
      if (sizeOf(more) > answer.wanted.most_bytes || sizeOf(sent) > MOST_BYTES || round > MOST_ROUNDS)
        return null;
      answer = await send(more, answer.wanted.token).catch((cause) => {
        // Another replica has answered, the server has started again, or an answer was lost.
        if (cause instanceof ApiError && cause.code === "pieces-gone") return send(sent);
        throw cause;
      });
    }
    return answer;
  });
}
