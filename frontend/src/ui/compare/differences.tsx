import type { JSX } from "preact";
import type { Difference } from "../../source/api-types";
import { words } from "../common/preferences";

export function Differences({ differences }: { differences: Difference[] }): JSX.Element | null {
  if (!differences.length) return null;
  const { before, after } = words.value.compare;
  return (
    <table class="differences">
      <thead>
        <tr>
          <td />
          <th scope="col">{before}</th>
          <th scope="col">{after}</th>
        </tr>
      </thead>
      <tbody>
        {differences.map((difference) => (
          <tr key={difference.what}>
            <th scope="row" lang="en">
              {difference.what}
            </th>
            <td class="removed">{difference.before ?? "–"}</td>
            <td class="added">{difference.after ?? "–"}</td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
