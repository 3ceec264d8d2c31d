/** Bringing one's own data, and how well it matched. */

import type { JSX } from "preact";
import { Alert } from "../common/chrome";
import { IconButton } from "../common/icon";
import { words } from "../common/preferences";
import { OpenInstead } from "../viewer/dropped";
import { dataFile, forgetData, ownData } from "./own-data";
import { showCosts } from "./state";

export function takeData(file: File | undefined): void {
  if (!file) return;
  dataFile.value = file;
  showCosts.value = true;
}

export function chooseData(): void {
  const input = Object.assign(document.createElement("input"), { type: "file" });
  input.addEventListener("change", () => takeData(input.files?.[0]));
  input.click();
}

export function DataSection(): JSX.Element {
  const { costs, scene } = words.value;
  const { value, error, pending } = ownData.value;
  if (!dataFile.value) {
    return (
      <p class="muted">
        <button type="button" class="link" onClick={chooseData}>
          {costs.addData}
        </button>{" "}
        {costs.dataHint}
      </p>
    );
  }
  if (error) {
    return (
      <>
        <Alert text={error} onClose={forgetData} />
        <OpenInstead file={dataFile.value} />
      </>
    );
  }
  const missed = value ? value.rows - value.matched : 0;
  return (
    <section class="own-data" aria-busy={pending}>
      <div>
        <p role="status" class="spacer">
          <strong>{dataFile.value.name}</strong> {value && costs.matched(value.matched, value.rows)}
        </p>
        <IconButton icon="close" label={costs.removeData} onClick={forgetData} />
      </div>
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
