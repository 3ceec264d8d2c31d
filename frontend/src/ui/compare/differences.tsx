/** Before and after, in the side panel. */

import type { ComponentChildren, JSX } from "preact";
import type { Difference, Link } from "../../source/api-types";
import { words } from "../common/preferences";
import { NodeLink } from "../panel/parts";
import { compareWords } from "../text/compare";
import { CostChanges } from "./costs";
import { differingParts, type Parts } from "./differing";
import { scopeCosts } from "./state";

/** A long name wraps between its parts, not inside one. */
const breakable = (text: string): ComponentChildren =>
  text.split(/(?<=[/_×])/).flatMap((piece, at) => [piece, <wbr key={at} />]);

function Marked({ parts: [start, differing, end] }: { parts: Parts }): JSX.Element {
  return (
    <span>
      {breakable(start)}
      {differing && <mark>{breakable(differing)}</mark>}
      {breakable(end)}
    </span>
  );
}

function Nodes({ links, more }: { links: Link[]; more: string | null }): JSX.Element {
  return (
    <div>
      {links.map((link) => (
        <NodeLink key={link.id} link={link} />
      ))}
      {more}
    </div>
  );
}

function Row({ what, before, after, nodes }: Difference): JSX.Element {
  const { compare } = words.value;
  const { listings } = compareWords.value;
  const parts = differingParts(before ?? "", after ?? "");
  const cell = (side: 0 | 1): JSX.Element | null => {
    const text = side ? after : before;
    if (nodes) return nodes[side].length ? <Nodes links={nodes[side]} more={text} /> : null;
    return text === null ? null : <Marked parts={parts[side]} />;
  };
  const [went, came] = [cell(0), cell(1)];
  return (
    <tr>
      <th scope="row" lang={nodes ? undefined : "en"}>
        {nodes ? listings[what === "edit" ? "edit" : "operand"] : breakable(what)}
        {!went && !came && <span lang={document.documentElement.lang}>{`: ${compare.changes.changed}`}</span>}
      </th>
      {went && (
        <td class="removed" data-side={compare.before}>
          {went}
        </td>
      )}
      {came && (
        <td class="added" data-side={compare.after}>
          {came}
        </td>
      )}
    </tr>
  );
}

export function Differences({ differences }: { differences: Difference[] }): JSX.Element {
  if (!differences.length) return <CostChanges {...scopeCosts.value} />;
  return (
    <table class="differences">
      <tbody>
        {differences.map((difference, at) => (
          <Row key={at} {...difference} />
        ))}
      </tbody>
    </table>
  );
}
