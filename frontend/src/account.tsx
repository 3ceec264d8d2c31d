import "virtual:tokens.css";
import "./styles/base.css";
import "./styles/account.css";
import { signal } from "@preact/signals";
import { type JSX, render } from "preact";
import { whoAmI } from "./source/access";
import type { Me } from "./source/api-types";
import { OpenShare, SetUp, SignIn } from "./ui/account/entrance";
import { Settings } from "./ui/account/settings";
import { TopBar } from "./ui/account/top-bar";
import { Alert } from "./ui/common/chrome";
import { errorText, loadLanguage } from "./ui/common/preferences";

const me = signal<Me | null>(null);
const error = signal<string | null>(null);

function fail(cause: unknown): void {
  error.value = errorText(cause);
}

function Content({ me }: { me: Me }): JSX.Element {
  const { page } = document.body.dataset;
  if (page === "shared") return <OpenShare />;
  if (page === "setup") return <SetUp me={me} />;
  return page === "settings" && me.user ? <Settings user={me.user} sso={me.sso} /> : <SignIn me={me} />;
}

function Page(): JSX.Element {
  return (
    <>
      <TopBar onError={fail} />
      {error.value && <Alert text={error.value} />}
      {me.value && <Content me={me.value} />}
    </>
  );
}

void loadLanguage().then(() => render(<Page />, document.getElementById("app") ?? document.body));
whoAmI().then((answer) => {
  me.value = answer;
}, fail);
