/** The way from the model down to the focused scope. Levels that have no room fold into a menu. */

import { computed } from "@preact/signals";
import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { TITLE } from "../../scene/content";
import { nameOf } from "../../scene/format";
import { textWidth } from "../../scene/text";
import type { Link } from "../../source/api-types";
import { words } from "../common/preferences";
import { useWidth } from "../common/width";
import { asked } from "./answers";
import { change } from "./change";
import { focus } from "./edits";
import { MenuButton, MenuItem } from "./menu";
import { shown, store } from "./state";

/** A crumb's padding and the sign before it. */
const AROUND_CRUMB = 24;

const focused = computed(() => {
  const root = shown.value?.view.root;
  return root === store.value?.overview.graphs[0].id ? undefined : root;
});

const trail = asked(() => {
  const [now, id] = [store.value, focused.value];
  if (!now || !id) return null;
  return async (signal) => {
    const { ancestors, box } = await now.source.details({ id }, signal);
    return [...ancestors, box].filter((link) => link.id !== now.overview.graphs[0].id);
  };
});

/** How many of the levels after the first must fold for the rest to be read whole. The last never does. */
function foldedCount([first, ...levels]: string[], room: number): number {
  const widthOf = (labels: string[]): number =>
    labels.reduce((sum, label) => sum + textWidth(label, TITLE) + AROUND_CRUMB, 0);
  let folded = 0;
  while (
    folded < levels.length - 1 &&
    widthOf([first, ...(folded ? ["…"] : []), ...levels.slice(folded)]) > room
  )
    folded++;
  return folded;
}

function Trail({ main, links }: { main: string; links: Link[] }): JSX.Element {
  const { viewer, panel, scene } = words.value;
  const nav = useRef<HTMLElement>(null);
  const room = useWidth(nav);
  const levels = links.map((link) => ({ id: link.id, label: link.op ?? nameOf(link, scene) }));
  const folded = foldedCount([panel.model, ...levels.map(({ label }) => label)], room);
  const crumb = ({ id, label }: { id: string; label: string }): JSX.Element => (
    <button
      key={id}
      type="button"
      class="quiet"
      title={label}
      aria-current={id === levels.at(-1)?.id}
      onClick={() => change(focus(id))}
    >
      <span>{label}</span>
    </button>
  );
  return (
    <nav ref={nav} class="breadcrumbs" aria-label={viewer.breadcrumbs}>
      {crumb({ id: main, label: panel.model })}
      {folded > 0 && (
        <MenuButton label={viewer.foldedLevels} face="…">
          {levels.slice(0, folded).map(({ id, label }) => (
            <MenuItem key={id} label={label} onClick={() => change(focus(id))} />
          ))}
        </MenuButton>
      )}
      {levels.slice(folded).map(crumb)}
    </nav>
  );
}

export function Breadcrumbs(): JSX.Element | null {
  const [links, main] = [trail.value.value, store.value?.overview.graphs[0].id];
  return links && main ? <Trail main={main} links={links} /> : null;
}
