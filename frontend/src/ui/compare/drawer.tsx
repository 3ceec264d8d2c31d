/** The drawer that sums up a comparison. */

import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { CHANGE_SIGNS } from "../../paint/badges";
import { COST_NAMES, costMeasure } from "../../scene/measures";
import type { ChangeGroup, Comparison } from "../../source/api-types";
import { compareUrl, viewerUrl } from "../../source/library";
import { exactText } from "../analysis/cost-facts";
import { Alert } from "../common/chrome";
import { words } from "../common/preferences";
import { Facts, Links } from "../panel/parts";
import { CommandButton } from "../viewer/menu";
import { model, selectedNode } from "../viewer/state";
import { comparison, currentPlace, places } from "./state";

const SIGNS = { ...CHANGE_SIGNS, renamed: "≈", values: "#" };

function Group({ text, change, count, places }: ChangeGroup): JSX.Element {
  const isCurrent = places.some(({ id }) => id === selectedNode.value?.id);
  const line = useRef<HTMLElement>(null);
  useEffect(() => {
    // In an open list the user is choosing places, and it must stay under the pointer.
    if (isCurrent && !line.current?.closest("[open]")) line.current?.scrollIntoView({ block: "nearest" });
  }, [isCurrent]);
  return (
    <details>
      <summary ref={line} aria-current={isCurrent || undefined}>
        <span class={`sign ${change}`} title={words.value.compare.changes[change]}>
          {SIGNS[change]}
        </span>{" "}
        <span lang="en">{text}</span> {count > 1 && <span class="tag">{`×${count}`}</span>}
      </summary>
      <Links links={places} more={count - places.length} />
    </details>
  );
}

function Summary({ names, totals, groups, notes, ...counts }: Comparison): JSX.Element {
  const { compare, costs } = words.value;
  const [a, b] = model.id.split("~");
  const costTexts = COST_NAMES.map((name): [string, string | undefined] => {
    const [before, after] = totals.map((side) => side[name]);
    if (before === null || after === null || before === after) return [costs.names[name], undefined];
    const step = `${after > before ? "+" : "−"}${costMeasure(name).text(Math.abs(after - before))}`;
    return [costs.names[name], `${exactText(name, before)} → ${exactText(name, after)} (${step})`];
  });
  return (
    <>
      <Facts
        facts={[
          [
            compare.before,
            <a key="a" href={viewerUrl(a)}>
              {names[0]}
            </a>,
          ],
          [
            compare.after,
            <a key="b" href={viewerUrl(b)}>
              {names[1]}
            </a>,
          ],
          ...costTexts,
        ]}
      />
      <p class="change-counts" role="status">
        {(["added", "removed", "changed"] as const).map((change) => (
          <span key={change}>
            <span class={`sign ${change}`}>{SIGNS[change]}</span>{" "}
            {`${counts[change]} ${compare.changes[change]} `}
          </span>
        ))}
      </p>
      {notes.map((note) => (
        <p key={note} class="muted" lang="en">
          {note}
        </p>
      ))}
      <div class="drawer-body changes">
        {groups.length ? groups.map((group) => <Group key={group.text} {...group} />) : <p>{compare.same}</p>}
      </div>
      <a href={compareUrl(b, a)}>{compare.swap}</a>
    </>
  );
}

export function ChangesDrawer(): JSX.Element {
  const { compare } = words.value;
  const { value, error, pending } = comparison.value;
  return (
    <aside class="drawer narrow" aria-label={compare.title} aria-busy={pending}>
      <div class="drawer-head">
        <h2 class="spacer">{compare.title}</h2>
        {currentPlace.value >= 0 && (
          <span class="muted">{`${currentPlace.value + 1} / ${places.value.length}`}</span>
        )}
        <CommandButton name="previousChange" />
        <CommandButton name="nextChange" />
      </div>
      {error && <Alert text={error} />}
      {value && <Summary {...value} />}
    </aside>
  );
}
