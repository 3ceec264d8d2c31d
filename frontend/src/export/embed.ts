/** Hands the viewer the model that its page holds, as JSON that is gzipped and then in base64. */

import { type Embedded, embeddedSource } from "../source/embedded";
import { replaceServer } from "../source/model";
import { words } from "../ui/common/preferences";

function unpack(base64: string): Promise<Embedded> {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length).map((_, at) => binary.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

const data = unpack(document.getElementById("model")?.textContent ?? "");
replaceServer(embeddedSource(data, () => words.peek().exporting));
