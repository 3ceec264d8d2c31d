import type { JSX } from "preact";
import { Icon } from "../ui/common/icon";
import { words } from "../ui/common/preferences";
import { CutItems } from "../ui/run/buttons";
import { CommandItems, MenuButton } from "../ui/viewer/menu";
import { model } from "../ui/viewer/state";

export function ExportMenu(): JSX.Element {
  return (
    <MenuButton label={words.value.exporting.title} face={<Icon name="download" />}>
      <CommandItems
        names={
          model.isEmbedded
            ? ["saveSvg", "savePng", "saveHtml"]
            : ["saveSvg", "savePng", "savePdf", "saveSlide", "saveHtml"]
        }
      />
      {!model.isEmbedded && !model.isComparison && (
        <CommandItems names={["saveCsv", "saveMarkdown", "saveJson"]} />
      )}
      <CutItems />
    </MenuButton>
  );
}
