import "./ui/viewer/page";
import { effect } from "@preact/signals";
import { words } from "./ui/common/preferences";
import { team } from "./ui/team/loaded";
import { hasNotes } from "./ui/team/state";
import { drawn, error } from "./ui/viewer/state";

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
