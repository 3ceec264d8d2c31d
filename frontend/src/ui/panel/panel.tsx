/** The side panel. It has its place and its search box from the start, so no key is lost. */

import type { JSX } from "preact";
import { words } from "../common/preferences";
import { later } from "../viewer/later";
import { SearchBox } from "./search";

export function Panel(): JSX.Element {
  const Later = later.value;
  return (
    <aside class="panel" aria-label={words.value.panel.label} aria-busy={!Later}>
      <SearchBox />
      {Later && <Later.Browser />}
    </aside>
  );
}
