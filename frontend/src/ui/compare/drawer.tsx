/** The drawer that sums up a comparison. */

import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { CHANGE_SIGNS } from "../../paint/badges";
import { grouped } from "../../scene/format";
import type { ChangeGroup, Comparison } from "../../source/api-types";
import { compareUrl, viewerUrl } from "../../source/library";
import { costComparisonOf, dimParameters } from "../../source/model";
import { Symbols } from "../analysis/symbols";
import { Alert } from "../common/chrome";
import { words } from "../common/preferences";
import { Facts, Links } from "../panel/parts";
import { compareWords } from "../text/compare";
import { CommandButton } from "../viewer/menu";
import { dims, model } from "../viewer/state";
import { CostChanges } from "./costs";
import { Drift } from "./drift";
import { comparison, currentPlace, modelCosts, places } from "./state";

type Kind = ChangeGroup["change"];

const SIGNS = { ...CHANGE_SIGNS, replaced: "→", renamed: "≈", values: "#" };
const MOST_LINKS = 300;

const kindText = (kind: Kind): string =>
  kind === "replaced" ? compareWords.value.replaced : words.value.compare.changes[kind];

function Group({ group }: { group: ChangeGroup }): JSX.Element {
  const { text, change, count } = group;
  const isCurrent = places.value[currentPlace.value]?.group === group;
  const [line, isOpen] = [useRef<HTMLElement>(null), useSignal(false)];
  useEffect(() => {
    // In an open list the user is choosing places, and it must stay under the pointer.
    if (isCurrent && !isOpen.value) line.current?.scrollIntoView({ block: "nearest" });
  }, [isCurrent]);
  const links = group.places.slice(0, MOST_LINKS);
  const follow = (event: { currentTarget: HTMLDetailsElement }): void => {
    isOpen.value = event.currentTarget.open;
  };
  return (
    <details onToggle={follow}>
      <summary ref={line} aria-current={isCurrent || undefined}>
        <span class={`sign ${change}`} title={kindText(change)}>
          {SIGNS[change]}
        </span>{" "}
        <span lang="en">{text}</span>{" "}
        {count > 1 && (
          <span class="tag" title={compareWords.value.places(count)}>{`×${grouped(count)}`}</span>
        )}
      </summary>
      {isOpen.value && <Links links={links} more={count - links.length} />}
    </details>
  );
}

/** In edits, as the list below counts, and then in operators if that is another number. */
function Counts({ edits, replaced, nodes }: Comparison): JSX.Element {
  const text = compareWords.value;
  const counts: [Kind, number][] = [
    ["added", edits.added],
    ["removed", edits.removed],
    ["replaced", replaced],
    ["changed", edits.changed],
  ];
  const total = counts.reduce((sum, [, count]) => sum + count, 0);
  return (
    <>
      <h3>{text.edits(total)}</h3>
      <p class="change-counts" role="status">
        {counts
          .filter(([kind, count]) => count || kind !== "replaced")
          .map(([kind, count]) => (
            <span key={kind}>
              <span class={`sign ${kind}`}>{SIGNS[kind]}</span> {`${grouped(count)} ${kindText(kind)} `}
            </span>
          ))}
      </p>
      {total !== nodes.added + nodes.removed + nodes.changed && (
        <p class="muted small">
          {text.inNodes(grouped(nodes.added), grouped(nodes.removed), grouped(nodes.changed))}
        </p>
      )}
    </>
  );
}

function Verdict({ verdict, uncompared, notes }: Comparison): JSX.Element {
  const text = compareWords.value;
  return (
    <>
      {verdict === "same" && <p>{words.value.compare.same}</p>}
      {uncompared.length > 0 && (
        <div class="uncompared">
          {verdict === "unknown" && <strong>{text.unknown}</strong>}
          {uncompared.map((each) => (
            <details key={each.text} open={verdict === "unknown"}>
              <summary>{text.uncompared[each.aspect](each.count)}</summary>
              <p lang="en">{each.text}</p>
            </details>
          ))}
        </div>
      )}
      {notes.map((note) => (
        <p key={note} class="muted small" lang="en">
          {note}
        </p>
      ))}
    </>
  );
}

function Summary(summary: Comparison): JSX.Element {
  const { compare } = words.value;
  const { names, groups, unlisted } = summary;
  const costs = modelCosts.value.value;
  const [a, b] = model.id.split("~");
  return (
    <>
      <div class="drawer-body comparison">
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
          ]}
        />
        <Symbols of={costs} analyse={(sizes) => costComparisonOf(model.id, sizes, {})} />
        {costs?.errors ? <p class="muted small">{compareWords.value.errors(costs.errors)}</p> : null}
        <CostChanges {...modelCosts.value} />
        {summary.movement && <Drift {...summary.movement} />}
        {groups.length > 0 && <Counts {...summary} />}
        <Verdict {...summary} />
        <div class="changes">
          {groups.map((group) => (
            <Group key={group.text} group={group} />
          ))}
        </div>
        {unlisted > 0 && <p class="muted">{compareWords.value.unlisted(unlisted)}</p>}
      </div>
      <a href={compareUrl(b, a) + dimsInAddress()}>{compare.swap}</a>
    </>
  );
}

function dimsInAddress(): string {
  return dims.value.length ? `?${new URLSearchParams(dimParameters(dims.value))}` : "";
}

export function ChangesDrawer(): JSX.Element {
  const { compare } = words.value;
  const { value, error, pending } = comparison.value;
  return (
    <aside class="drawer narrow" aria-label={compare.title} aria-busy={pending}>
      <div class="drawer-head">
        <h2 class="spacer">{compare.title}</h2>
        {currentPlace.value >= 0 && (
          <span class="muted">{`${grouped(currentPlace.value + 1)} / ${grouped(places.value.length)}`}</span>
        )}
        <CommandButton name="previousChange" />
        <CommandButton name="nextChange" />
      </div>
      {error && <Alert text={error} />}
      {value && <Summary {...value} />}
    </aside>
  );
}
