/** The list of keys, the newcomer's guide and the legend. */

import type { ComponentChildren, JSX } from "preact";
import { useRef } from "preact/hooks";
import { type SwatchName, THEMES } from "../../paint/theme";
import { destination, isUntouched, viewport } from "../canvas/camera";
import { emptiestCorner } from "../canvas/corners";
import { Dialog } from "../common/chrome";
import { IconButton } from "../common/icon";
import { remembered, themeName, words } from "../common/preferences";
import { commandNames, keyText } from "./commands";
import { drawn, helpOpen, showLegend, shown } from "./state";

function Table({ title, rows, code }: { title: string; rows: string[][]; code?: boolean }): JSX.Element {
  return (
    <section>
      <h3>{title}</h3>
      <dl>
        {rows.map(([term, meaning]) => (
          <div key={term}>
            <dt>{code ? <kbd>{term}</kbd> : term}</dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
    </section>
  );
}

export function Help(): JSX.Element | null {
  if (!helpOpen.value) return null;
  const { help, commands } = words.value;
  const keys = commandNames.map((name) => [keyText(name) ?? "", commands[name]]).filter(([key]) => key);
  const close = (): void => {
    helpOpen.value = false;
  };
  return (
    <Dialog title={commands.help} onClose={close}>
      <div class="help">
        <Table code title={help.keys} rows={[["↑ ↓ ← →", help.walk], ["Shift+↑ ↓ ← →", help.pan], ...keys]} />
        <Table title={help.pointer} rows={help.gestures} />
        <Table code title={help.search} rows={[...help.searches, ["Enter", help.nextHit]]} />
      </div>
    </Dialog>
  );
}

const guideStep = remembered("guide", 0);

/** With its margin. */
const GUIDE_SIZE = { width: 232, height: 120 };

export function Guide(): JSX.Element | null {
  const { help, common } = words.value;
  const [step, count] = [guideStep.value, help.guide.length];
  const picture = drawn.value ? shown.value?.picture : undefined;
  const corner = useRef("");
  if (step >= count || !picture || showLegend.value) return null;
  // It stays put once the reader tries what it says.
  if (!corner.current || (!step && isUntouched()))
    corner.current = emptiestCorner(picture, viewport.value, destination(), GUIDE_SIZE);
  const goTo = (next: number) => (): void => {
    guideStep.value = next;
  };
  return (
    <div class={`guide card ${corner.current}`}>
      <p aria-live="polite">{help.guide[step]}</p>
      <span class="muted spacer">{`${step + 1} / ${count}`}</span>
      <button type="button" onClick={goTo(step + 1)}>
        {step + 1 < count ? help.next : help.done}
      </button>
      <IconButton icon="close" label={common.close} onClick={goTo(count)} />
    </div>
  );
}

export function Dot({ swatch }: { swatch: SwatchName }): JSX.Element {
  const { fill, line } = THEMES[themeName.value].swatches[swatch];
  const round = swatch === "input" || swatch === "output";
  return <span class={`sample${round ? " round" : ""}`} style={{ background: fill, borderColor: line }} />;
}

function Entry({
  sample,
  children,
}: {
  sample: string | JSX.Element;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <li>
      {typeof sample === "string" ? <span class={`sample ${sample}`} /> : sample}
      {children}
    </li>
  );
}

/** Lists only the colours that the picture has. */
export function Legend(): JSX.Element | null {
  if (!showLegend.value) return null;
  const { legend, kinds, categories, commands } = words.value;
  const boxes = shown.value?.picture.scene.boxes ?? [];
  const present = new Set(
    boxes.map(({ look, box }) => (look === "input" || look === "output" ? look : box?.category)),
  );
  const swatches = (Object.keys(categories) as (keyof typeof categories)[]).filter((name) =>
    present.has(name),
  );
  return (
    <section class="legend card" aria-label={commands.legend}>
      <ul>
        {(["declared", "inferred", "repeat"] as const).map((origin) => (
          <Entry key={origin} sample={`scope ${origin}`}>
            {origin === "inferred" ? `${kinds.inferred} / ${kinds.group}` : kinds[origin]}
          </Entry>
        ))}
        <Entry sample={<span class="sample inferred-shape">8×4</span>}>{legend.inferredShape}</Entry>
        <Entry sample="proxy round">{legend.proxy}</Entry>
        {(["data", "many", "control", "backward", "incoming", "outgoing"] as const).map((edge) => (
          <Entry key={edge} sample={`edge ${edge}`}>
            {legend[edge]}
          </Entry>
        ))}
      </ul>
      <ul>
        {swatches.map((name) => (
          <Entry key={name} sample={<Dot swatch={name} />}>
            {categories[name]}
          </Entry>
        ))}
      </ul>
    </section>
  );
}
