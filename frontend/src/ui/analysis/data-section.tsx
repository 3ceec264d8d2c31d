/** Bringing one's own data, and how well it matched. */

import type { JSX } from "preact";
import { Alert } from "../common/chrome";
import { IconButton } from "../common/icon";
import { words } from "../common/preferences";
import { dataWords } from "../text/own-data";
import { OpenInstead } from "../viewer/dropped";
import { type DataFile, dataFiles } from "./own-data";
import { chooseData } from "./take-data";
import { valueText } from "./units";

const MOST_SUMS = 3;

function FileMatches({ file, answer, remove }: Omit<DataFile, "key">): JSX.Element {
  const { costs, scene } = words.value;
  const { value, error, pending, retry } = answer.value;
  if (error) {
    return (
      <>
        <Alert text={error} onRetry={retry} onClose={remove} />
        {!retry && <OpenInstead file={file} />}
      </>
    );
  }
  const missed = value ? value.rows - value.matched : 0;
  const partial = value?.columns.filter((column) => column.left_out).slice(0, MOST_SUMS);
  return (
    <section class="own-data" aria-busy={pending}>
      <div>
        <p role="status" class="spacer">
          <strong>{file.name}</strong> {value && costs.matched(value.matched, value.rows)}
        </p>
        <IconButton icon="close" label={costs.removeData} onClick={remove} />
      </div>
      {partial?.map(({ name, unit, total, left_out }, at) => (
        <p key={at} class="muted">
          {dataWords.value.leftOut(name, valueText(left_out, unit), valueText(total + left_out, unit))}
        </p>
      ))}
      {value && missed > 0 && (
        <details>
          <summary>{costs.unmatched(missed)}</summary>
          <ul>
            {value.unmatched.map((name) => (
              <li key={name}>{name}</li>
            ))}
            {missed > value.unmatched.length && (
              <li class="muted">{scene.more(missed - value.unmatched.length)}</li>
            )}
          </ul>
        </details>
      )}
    </section>
  );
}

export function DataSection(): JSX.Element {
  const { costs } = words.value;
  const files = dataFiles.value;
  return (
    <div class="data-files">
      {files.map(({ key, ...file }) => (
        <FileMatches key={key} {...file} />
      ))}
      <p class="muted">
        <button type="button" class="link" onClick={chooseData}>
          {files.length ? dataWords.value.addMore : costs.addData}
        </button>{" "}
        {!files.length && costs.dataHint}
      </p>
    </div>
  );
}
