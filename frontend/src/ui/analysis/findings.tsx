import type { JSX } from "preact";
import type { FindingView } from "../../source/api-types";
import { words } from "../common/preferences";
import { Section } from "../panel/parts";
import { change } from "../viewer/change";
import { reveal } from "../viewer/edits";
import { select, selectedNode, showPanel } from "../viewer/state";
import { analysis, findings } from "./state";

const MOST_LISTED = 100;

export function Findings({ findings }: { findings: FindingView[] }): JSX.Element | null {
  if (!findings.length) return null;
  const { panel, scene } = words.value;
  return (
    <Section title={panel.findings}>
      <ul class="findings">
        {findings.slice(0, MOST_LISTED).map(({ code, message, severity, node, name }) => (
          <li key={`${message} ${node}`} class={severity}>
            {severity !== "info" && <strong>{`${panel.severities[severity]} `}</strong>}
            <span lang="en">{message}</span>
            <div class="finding-place">
              {node && node !== selectedNode.value?.id && (
                <button type="button" class="link" title={name} onClick={() => change(reveal({ id: node }))}>
                  <bdi>{name || panel.showNode}</bdi>
                </button>
              )}
              <code class="muted">{code}</code>
            </div>
          </li>
        ))}
      </ul>
      {findings.length > MOST_LISTED && <p class="muted">{scene.more(findings.length - MOST_LISTED)}</p>}
    </Section>
  );
}

/** Leads to the model's page of the panel, which lists them. */
export function FindingsButton(): JSX.Element | null {
  if (!findings.value.length) return null;
  const { viewer } = words.value;
  const { errors = 0, warnings = 0 } = analysis.value ?? {};
  const show = (): void => {
    showPanel.value = true;
    select(null);
  };
  return (
    <button type="button" class="quiet" onClick={show}>
      {errors > 0 && <span class="tag error">{viewer.errors(errors)}</span>}
      {warnings > 0 && <span class="tag warning">{viewer.warnings(warnings)}</span>}
      {errors + warnings === 0 && <span class="tag">{viewer.notes(findings.value.length)}</span>}
    </button>
  );
}
