import "./ui/viewer/page";
import { effect } from "@preact/signals";
import { loadOtherPages } from "./ui/common/leaving";
import { words } from "./ui/common/preferences";
import { team } from "./ui/team/loaded";
import { hasNotes } from "./ui/team/state";
import { stripContent } from "./ui/upload/strip";
import { drawn, error, weights } from "./ui/viewer/state";

loadOtherPages();

if (weights.value === "arriving")
  import("./ui/upload/arrival").then(
    (parts) => {
      parts.followArrival();
      stripContent.value = parts.ArrivalNote;
    },
    () => {
      error.value = words.value.viewer.partsFailed;
    },
  );

// Here and not in the page, which is also built into exported files.
effect(() => {
  if (!hasNotes || !drawn.value) return;
  import("./ui/team/parts").then(
    (parts) => {
      parts.followTeam();
      team.value = parts;
    },
    () => {
      error.value = words.value.viewer.teamFailed;
    },
  );
});
