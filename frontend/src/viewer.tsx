import "virtual:tokens.css";
import "./styles/base.css";
import "./styles/viewer.css";
import "./styles/panel.css";
import "./styles/analysis.css";
import "./styles/compare.css";
import { effect } from "@preact/signals";
import { type JSX, render } from "preact";
import { ColourKey } from "./ui/analysis/colour";
import { listenForData } from "./ui/analysis/data-section";
import { CostsDrawer } from "./ui/analysis/drawer";
import { followAnalysis, showCosts } from "./ui/analysis/state";
import { Graph } from "./ui/canvas/graph";
import { Minimap } from "./ui/canvas/minimap";
import { language } from "./ui/common/preferences";
import { ChangesDrawer } from "./ui/compare/drawer";
import { Panel } from "./ui/panel/panel";
import { followAddress } from "./ui/viewer/address";
import { change } from "./ui/viewer/change";
import { listenForKeys } from "./ui/viewer/commands";
import { Header } from "./ui/viewer/header";
import { Guide, Help, Legend } from "./ui/viewer/help";
import { ContextMenu, Messages, Tools } from "./ui/viewer/overlays";
import { error, model, showMinimap, shown, showPanel, useProxies } from "./ui/viewer/state";

function Viewer(): JSX.Element {
  return (
    <div class="viewer">
      <Header />
      {model.isComparison && <ChangesDrawer />}
      {showCosts.value && <CostsDrawer />}
      <main class="stage">
        <Graph />
        <Tools />
        <Messages />
        <ColourKey />
        <Legend />
        <Guide />
        {showMinimap.value && <Minimap />}
        <ContextMenu />
      </main>
      {showPanel.value && <Panel />}
      <Help />
    </div>
  );
}

followAddress();
followAnalysis();
listenForKeys();
if (!model.isComparison && !model.isEmbedded) listenForData();
render(<Viewer />, document.getElementById("app") ?? document.body);

// Both decide what the scene holds.
for (const setting of [language, useProxies]) setting.subscribe(() => shown.peek() && change(() => {}));

effect(() => {
  if (error.value && !shown.value) document.body.dataset.state = "error";
});
