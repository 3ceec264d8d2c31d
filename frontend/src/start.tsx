import "virtual:tokens.css";
import "./styles/base.css";
import "./styles/start.css";
import { render } from "preact";
import { startInfo } from "./source/library";
import { refreshLibrary } from "./ui/start/library";
import { fail, info, listenForModels } from "./ui/start/opening";
import { StartPage } from "./ui/start/page";

const FOLDER_POLL_MS = 5000;

listenForModels();
render(<StartPage />, document.getElementById("app") ?? document.body);

startInfo().then((answer) => {
  info.value = answer;
}, fail);
addEventListener("pageshow", () => refreshLibrary().catch(fail));
// A served folder gains models while the page is open. A missed look is made up by the next.
setInterval(() => document.hidden || refreshLibrary().catch(() => {}), FOLDER_POLL_MS);
