/** Choosing what the colours mean, and their key. */

import type { JSX } from "preact";
import { COST_NAMES, isCost } from "../../scene/measures";
import { Icon, IconButton } from "../common/icon";
import { words } from "../common/preferences";
import { MenuButton, MenuItem } from "../viewer/menu";
import { colour, model } from "../viewer/state";
import { dataMeasures } from "./own-data";
import { analysis, colouring, showCosts } from "./state";
import { chooseData } from "./take-data";

function choices(): Map<string, string> {
  const { names, category, dtype, device } = words.value.costs;
  const all = new Map([
    ["", category],
    ...COST_NAMES.map((name) => [name, names[name]] as const),
    ["dtype", dtype],
  ]);
  if (analysis.value?.has_devices) all.set("device", device);
  for (const [name, { label }] of dataMeasures.value) all.set(name, label);
  return all;
}

const needsSizes = (name: string): boolean => isCost(name) && analysis.value?.totals[name] === null;

function choose(name: string): void {
  colour.value = name;
  if (needsSizes(name)) showCosts.value = true;
}

export function ColourMenu(): JSX.Element {
  const { costs } = words.value;
  const face = (
    <>
      <Icon name="palette" />
      <span class="wide-only">{costs.colour}</span>
    </>
  );
  return (
    <MenuButton label={costs.colourBy} face={face}>
      <div class="menu-section">
        {[...choices()].map(([name, label]) => (
          <MenuItem key={name} label={label} checked={colour.value === name} onClick={() => choose(name)} />
        ))}
      </div>
      {!model.isEmbedded && <MenuItem label={`${costs.addData}…`} onClick={chooseData} />}
    </MenuButton>
  );
}

export function ColourKey(): JSX.Element | null {
  const { costs, common } = words.value;
  const title = choices().get(colour.value);
  if (!colour.value || !title || !colouring.value) return null;
  return (
    <section class="colour-key card" aria-label={costs.key}>
      <div>
        <strong class="spacer">{title}</strong>
        <IconButton icon="close" label={common.close} onClick={() => choose("")} />
      </div>
      <ul>
        {colouring.value.key.map(([label, { fill, line }]) => (
          <li key={label}>
            <span class="sample" style={{ background: fill, borderColor: line }} />
            {label}
          </li>
        ))}
      </ul>
      {needsSizes(colour.value) && (
        <p class="muted">{model.isEmbedded ? costs.exportedUnbound : costs.needsSizes}</p>
      )}
    </section>
  );
}
