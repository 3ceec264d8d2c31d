import "virtual:tokens.css";
import "./styles/base.css";
import "./styles/viewer.css";
import "./styles/panel.css";
import { effect } from "@preact/signals";
import { type JSX, render } from "preact";
import { Graph } from "./ui/canvas/graph";
import { Minimap } from "./ui/canvas/minimap";
import { language } from "./ui/common/preferences";
import { Panel } from "./ui/panel/panel";
import { followAddress } from "./ui/viewer/address";
import { change } from "./ui/viewer/change";
import { listenForKeys } from "./ui/viewer/commands";
import { Header } from "./ui/viewer/header";
import { Guide, Help, Legend } from "./ui/viewer/help";
import { ContextMenu, Messages, Tools } from "./ui/viewer/overlays";
import { error, showMinimap, shown, showPanel, useProxies } from "./ui/viewer/state";

function Viewer(): JSX.Element {
  return (
    <div class="viewer">
      <Header />
      <main class="stage">
        <Graph />
        <Tools />
        <Messages />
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
listenForKeys();
render(<Viewer />, document.getElementById("app") ?? document.body);

// Both decide what the scene holds.
for (const setting of [language, useProxies]) setting.subscribe(() => shown.peek() && change(() => {}));

effect(() => {
  if (error.value && !shown.value) document.body.dataset.state = "error";
});
