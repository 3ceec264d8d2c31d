/** The drawer that says where a model's parameters, compute and memory go. */

import type { JSX } from "preact";
import { Alert, Working } from "../common/chrome";
import { IconButton } from "../common/icon";
import { words } from "../common/preferences";
import { retryAnalysis } from "../viewer/change";
import { analysisFailure, model } from "../viewer/state";
import { byType, CostTable } from "./cost-table";
import { DataSection } from "./data-section";
import { formulaText } from "./formula";
import { analysing, analysis, showCosts } from "./state";
import { Symbols } from "./symbols";

export function CostsDrawer(): JSX.Element {
  const { costs, common } = words.value;
  const totals = analysis.value?.totals;
  const close = (): void => {
    showCosts.value = false;
  };
  const choose = (types: boolean) => (): void => {
    byType.value = types;
  };
  return (
    <aside class="drawer" aria-label={costs.title} aria-busy={analysing.value}>
      <div class="drawer-head">
        <h2 class="spacer">{costs.title}</h2>
        {[false, true].map((types) => (
          <button
            key={`${types}`}
            type="button"
            class="quiet"
            aria-pressed={byType.value === types}
            onClick={choose(types)}
          >
            {types ? costs.byType : costs.byScope}
          </button>
        ))}
        <IconButton icon="close" label={common.close} onClick={close} />
      </div>
      {analysisFailure.value && <Alert text={costs.failed(analysisFailure.value)} onRetry={retryAnalysis} />}
      {!totals && analysing.value && <Working label={costs.analysing} share={null} />}
      <Symbols />
      {totals?.macs_formula && (
        <p class="muted" title={totals.macs_formula}>
          {`${costs.names.macs} = ${formulaText(totals.macs_formula)}${totals.uncounted ? " + ?" : ""}`}
        </p>
      )}
      {totals?.uncounted ? <p class="muted">{costs.uncounted(totals.uncounted)}</p> : null}
      {totals?.unknown_weights ? <p class="muted">{costs.weightsMissing(totals.unknown_weights)}</p> : null}
      <div class="drawer-body figures" aria-busy={!!totals && analysing.value}>
        <CostTable />
      </div>
      {!model.isEmbedded && <DataSection />}
    </aside>
  );
}
