/** Sends the pieces of a model that its graph needs, as the server asks for them. */

import type { OutlineAnswer, WantedPieces } from "./api-types";
import { ApiError, request } from "./http";
import type { NamedFile } from "./library";
import { merged, type Range, walked } from "./pieces";
import { once } from "./repeats";
import { bytesOf } from "./transfers";

/** By these the server tells a file's format. */
const HEAD_BYTES = 8192;

async function rangesOf(files: NamedFile[], wanted: WantedPieces): Promise<Range[][]> {
  const found = files.map((): Range[] => []);
  for (const { file, ranges, walks } of wanted.files) {
    const read = (offset: number, length: number) => bytesOf(files[file].data.slice(offset, offset + length));
    const kept = await Promise.all(walks.map((walk) => walked(read, walk, wanted.small_bytes)));
    found[file] = merged([...(ranges as Range[]), ...kept.flat()]);
  }
  return found;
}

/** Null if the graph is too large a part of the model to be worth sending first. */
export function sendOutline(
  files: NamedFile[],
  declared: object,
  signal: AbortSignal,
): Promise<OutlineAnswer | null> {
  return once([declared], async (key) => {
    function send(ranges: Range[][], after = ""): Promise<OutlineAnswer> {
      const pieces = ranges.flatMap((own, file) => own.map((range) => [file, ...range]));
      const bytes = pieces.map(([file, offset, length]) => files[file].data.slice(offset, offset + length));
      const body = new Blob([JSON.stringify({ ...declared, pieces, after }), "\n", ...bytes]);
      return request("/api/v1/outlines", {
        method: "POST",
        headers: { "Idempotency-Key": key },
        body,
        signal,
      });
    }
    let sent = files.map(({ data }) => merged([[0, Math.min(data.size, HEAD_BYTES)]]));
    let answer = await send(sent);
    while (answer.wanted) {
      const more = await rangesOf(files, answer.wanted);
      if (more.flat().reduce((sum, [, length]) => sum + length, 0) > answer.wanted.most_bytes) return null;
      sent = sent.map((ranges, file) => merged([...ranges, ...more[file]]));
      answer = await send(more, answer.wanted.token).catch((cause) => {
        // Another replica has answered, or the server has started again.
        if (cause instanceof ApiError && cause.code === "pieces-gone") return send(sent);
        throw cause;
      });
    }
    return answer;
  });
}
