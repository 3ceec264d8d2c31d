import "virtual:tokens.css";
import "./styles/base.css";
import "./styles/account.css";
import { render } from "preact";
import { loadLanguage } from "./ui/common/preferences";
import { ErrorPage } from "./ui/library/error-page";

const app = document.getElementById("app") ?? document.body;
void loadLanguage().then(() => {
  app.replaceChildren(); // the server's own words, for a browser without scripts
  render(<ErrorPage />, app);
});
