import type { JSX } from "preact";
import type { ModelItem } from "../../source/api-types";
import { ModelDialog } from "../library/model-dialog";
import { flushAddress } from "../viewer/history";
import { ShareDialog } from "./shares";
import { item, teamDialog } from "./state";
import { ViewsDialog } from "./views";

function close(): void {
  teamDialog.value = null;
}

function takeUp(edited: ModelItem): void {
  const before = item.value;
  item.value = edited;
  if (edited.name === before?.name && edited.project === before.project) return;
  // The server wrote the name, and one's role in the project, into the page.
  flushAddress();
  location.reload();
}

export function Dialogs(): JSX.Element | null {
  if (teamDialog.value === "views") return <ViewsDialog onClose={close} />;
  if (teamDialog.value === "share") return <ShareDialog onClose={close} />;
  return (
    teamDialog.value && item.value && <ModelDialog model={item.value} onSaved={takeUp} onClose={close} />
  );
}
