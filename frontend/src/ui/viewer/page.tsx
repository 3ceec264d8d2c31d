/** The viewer, as both a server and an exported page show it. */

import "virtual:tokens.css";
import "../../styles/base.css";
import "../../styles/viewer.css";
import "../../styles/panel.css";
import "../../styles/analysis.css";
import "../../styles/compare.css";
import { computed, effect } from "@preact/signals";
import { type JSX, render } from "preact";
import { ColourKey } from "../analysis/colour";
import { followAnalysis, showCosts } from "../analysis/state";
import { Graph } from "../canvas/graph";
import { Minimap } from "../canvas/minimap";
import { language, loadLanguage } from "../common/preferences";
import { Panel } from "../panel/panel";
import { showRun } from "../run/result";
import { team } from "../team/loaded";
import { showComments } from "../team/state";
import { ArrivalStrip } from "../upload/strip";
import { followAddress } from "./address";
import { change, fail, retryAnalysis } from "./change";
import { listenForKeys } from "./commands";
import { DroppedModel, listenForFiles } from "./dropped";
import { keepPlace } from "./edits";
import { Header } from "./header";
import { later, loadLater } from "./later";
import { ContextMenu, Messages, Tools } from "./overlays";
import { busy, drawn, error, model, showMinimap, shown, showPanel, useFolds, useProxies } from "./state";

const PATIENCE_MS = 40;

function Viewer(): JSX.Element {
  const [Later, Team] = [later.value, team.value];
  return (
    <div class="viewer">
      <Header />
      {Later && (showRun.value ? <Later.RunDrawer /> : model.isComparison && <Later.ChangesDrawer />)}
      {Later && showCosts.value && <Later.CostsDrawer />}
      {Team && showComments.value && <Team.CommentsDrawer />}
      <main>
        <div class="stage">
          <Graph />
          <Tools />
          <Messages />
          {Later && <Later.Legend />}
          {Later && <Later.Guide />}
          {showMinimap.value && <Minimap />}
          <ContextMenu />
        </div>
        <ColourKey />
        <ArrivalStrip />
      </main>
      {showPanel.value && <Panel />}
      {Later && <Later.Help />}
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
void Promise.all([
  loadLanguage(),
  Promise.race([restored, new Promise((done) => setTimeout(done, PATIENCE_MS))]),
  // A comparison's drawer is open from the start, and an exported page has nothing to fetch.
  (model.isComparison || model.isEmbedded) && loadLater().catch(fail),
]).then(() => render(<Viewer />, document.getElementById("app") ?? document.body));

// Without a graph there is still the help. If the server is gone, the error on show says so already.
const hasFailed = computed(() => !shown.value && error.value !== null);
hasFailed.subscribe((failed) => failed && loadLater().catch(() => {}));
drawn.subscribe((isDrawn) => isDrawn && loadLater().catch(fail));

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
