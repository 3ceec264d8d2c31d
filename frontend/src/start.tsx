import "virtual:tokens.css";
import "./styles/base.css";
import "./styles/start.css";
import "./styles/library.css";
import { render } from "preact";
import { startInfo } from "./source/library";
import { loadOtherPages } from "./ui/common/leaving";
import { loadLanguage } from "./ui/common/preferences";
import { followLibrary } from "./ui/library/state";
import { fail, info, listenForModels } from "./ui/start/opening";
import { StartPage } from "./ui/start/page";

loadOtherPages();
followLibrary();
void loadLanguage().then(() => {
  listenForModels();
  render(<StartPage />, document.getElementById("app") ?? document.body);
});

startInfo().then((answer) => {
  info.value = answer;
}, fail);
