/** The viewer, as both a server and an exported page show it. */

import "virtual:tokens.css";
import "../../styles/base.css";
import "../../styles/viewer.css";
import "../../styles/panel.css";
import "../../styles/analysis.css";
import "../../styles/compare.css";
import { effect } from "@preact/signals";
import { type JSX, render } from "preact";
import { ColourKey } from "../analysis/colour";
import { CostsDrawer } from "../analysis/drawer";
import { followAnalysis, showCosts } from "../analysis/state";
import { Graph } from "../canvas/graph";
import { Minimap } from "../canvas/minimap";
import { language } from "../common/preferences";
import { ChangesDrawer } from "../compare/drawer";
import { Panel } from "../panel/panel";
import { RunDrawer } from "../run/drawer";
import { showRun } from "../run/result";
import { team } from "../team/loaded";
import { showComments } from "../team/state";
import { followAddress } from "./address";
import { change, retryAnalysis } from "./change";
import { listenForKeys } from "./commands";
import { DroppedModel, listenForFiles } from "./dropped";
import { keepPlace } from "./edits";
import { Header } from "./header";
import { Guide, Help, Legend } from "./help";
import { ContextMenu, Messages, Tools } from "./overlays";
import { busy, error, model, showMinimap, shown, showPanel, useFolds, useProxies } from "./state";

const PATIENCE_MS = 40;

function Viewer(): JSX.Element {
  const Team = team.value;
  return (
    <div class="viewer">
      <Header />
      {showRun.value ? <RunDrawer /> : model.isComparison && <ChangesDrawer />}
      {showCosts.value && <CostsDrawer />}
      {Team && showComments.value && <Team.CommentsDrawer />}
      <main>
        <div class="stage">
          <Graph />
          <Tools />
          <Messages />
          <Legend />
          <Guide />
          {showMinimap.value && <Minimap />}
          <ContextMenu />
        </div>
        <ColourKey />
      </main>
      {showPanel.value && <Panel />}
      <Help />
      <DroppedModel />
      {Team && <Team.Dialogs />}
    </div>
  );
}

const restored = followAddress();
followAnalysis();
listenForKeys();
if (!model.isEmbedded) listenForFiles();
// A model that is ready comes in the same frame as the page around it.
void Promise.race([restored, new Promise((done) => setTimeout(done, PATIENCE_MS))]).then(() =>
  render(<Viewer />, document.getElementById("app") ?? document.body),
);

// These decide what the picture holds.
for (const setting of [language, useProxies, useFolds])
  setting.subscribe(() => shown.peek() && change(keepPlace));

// The drawers share one place.
effect(() => {
  if (showRun.value) showCosts.value = showComments.value = false;
});
effect(() => {
  if (showCosts.value || showComments.value) showRun.value = false;
});

showCosts.subscribe((open) => open && retryAnalysis());

effect(() => {
  if (!shown.value) document.body.dataset.state = error.value && !busy.value ? "error" : "loading";
});
