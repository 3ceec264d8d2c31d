/** The bar above the graph: which model, where in it, and how it is shown. */

import { useSignal } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { ExportMenu } from "../../export/menu";
import { grouped } from "../../scene/format";
import type { ModelItem } from "../../source/api-types";
import { urlOf } from "../../source/http";
import { compareUrl, listModels, viewerUrl } from "../../source/library";
import { AccountItems } from "../account/menu";
import { ColourMenu } from "../analysis/colour";
import { FindingsButton } from "../analysis/findings";
import { showCosts } from "../analysis/state";
import { Brand, switchLanguage, switchTheme } from "../common/chrome";
import { formatName } from "../common/formats";
import { Icon } from "../common/icon";
import { themeName, words } from "../common/preferences";
import { ProvenanceTag } from "../panel/provenance";
import { RunButton } from "../run/buttons";
import { team } from "../team/loaded";
import { comments, hasLibrary, hasNotes, isShared, showComments } from "../team/state";
import { WeightsTag } from "../upload/tag";
import { Breadcrumbs } from "./breadcrumbs";
import { change, fail } from "./change";
import { COMMANDS, run } from "./commands";
import { toggleNoise } from "./edits";
import { CommandButton, CommandItems, MenuButton, MenuItem } from "./menu";
import { model, store, weights } from "./state";

const MOST_MODELS = 15;

function OtherModels({ urlFor }: { urlFor(id: string): string }): JSX.Element {
  const models = useSignal<ModelItem[]>([]);
  useEffect(() => {
    listModels(0, MOST_MODELS).then(({ items }) => {
      models.value = items.filter(({ id }) => id !== model.id);
    }, fail);
  }, []);
  return (
    <div class="menu-section">
      {models.value.map(({ id, name, format, version }) => (
        <MenuItem
          key={id}
          label={version > 1 ? `${name} v${version}` : name}
          hint={formatName(format ?? "")}
          onClick={() => location.assign(urlFor(id))}
        />
      ))}
    </div>
  );
}

function ViewMenu(): JSX.Element | null {
  const overview = store.value?.overview;
  if (!overview) return null;
  const { viewer, noise } = words.value;
  const present = overview.noise.filter(([, count]) => count > 0);
  const hidden = present.reduce((sum, [name, count]) => sum + (overview.hide.includes(name) ? count : 0), 0);
  const face = (
    <>
      <Icon name="sliders" />
      <span class="wide-only">{viewer.viewMenu}</span>
      {hidden > 0 && <span class="tag">{viewer.hidden(hidden)}</span>}
    </>
  );
  return (
    <MenuButton label={viewer.viewMenu} face={face}>
      <div class="menu-section">
        {(model.isEmbedded ? [] : present).map(([name, count]) => (
          <MenuItem
            key={name}
            label={viewer.hide(noise[name])}
            hint={grouped(count)}
            checked={overview.hide.includes(name)}
            onClick={() => change(toggleNoise(name))}
          />
        ))}
      </div>
      <CommandItems names={["declared", "sideways", "folds", "proxies", "minimap"]} />
      <CommandItems names={["openAll", "unrollAll", "closeAll", "firstView"]} />
    </MenuButton>
  );
}

function Questions(): JSX.Element {
  const { costs, compare } = words.value;
  const Team = team.value;
  const face = (
    <>
      <Icon name="compare" />
      <span class="wide-only">{compare.compare}</span>
    </>
  );
  return (
    <>
      <button
        type="button"
        class="quiet"
        title={costs.title}
        aria-pressed={showCosts.value}
        onClick={() => run("costs")}
      >
        <Icon name="bars" />
        <span class="wide-only">{costs.title}</span>
      </button>
      <ColourMenu />
      {hasNotes && (
        <MenuButton label={compare.compareWith} face={face}>
          {Team && <Team.PreviousItem />}
          <OtherModels urlFor={(id) => compareUrl(model.id, id)} />
          <MenuItem
            label={compare.chooseInLibrary}
            onClick={() => location.assign(urlOf(`/models?compare=${encodeURIComponent(model.id)}`))}
          />
        </MenuButton>
      )}
    </>
  );
}

function TeamButtons(): JSX.Element {
  const { commands } = words.value;
  const count = comments.value.length;
  return (
    <>
      <button
        type="button"
        class="quiet"
        title={commands.comments}
        aria-label={count ? words.value.viewer.comments(count) : commands.comments}
        aria-pressed={showComments.value}
        onClick={() => run("comments")}
      >
        <Icon name="comment" />
        {count > 0 && count}
      </button>
      <CommandButton name="views" />
      {COMMANDS.share.action() && <CommandButton name="share" />}
    </>
  );
}

function MoreMenu(): JSX.Element {
  const { viewer, common } = words.value;
  return (
    <MenuButton label={viewer.more} face={<Icon name="more" />}>
      <CommandItems names={["copyLink", "help"]} />
      <div class="menu-section">
        <MenuItem label={viewer.theOtherTheme[themeName.value]} onClick={switchTheme} />
        <MenuItem label={common.language} onClick={switchLanguage} />
      </div>
      <AccountItems onError={fail} />
    </MenuButton>
  );
}

export function Header(): JSX.Element {
  const { viewer, common } = words.value;
  const name = <strong class="model-name">{model.name}</strong>;
  const Team = team.value;
  return (
    <header class="bar">
      <div class="bar-group where">
        {hasLibrary ? <Brand /> : <span class="brand">Opscope</span>}
        <h1 class="unseen">{model.name}</h1>
        {hasLibrary ? (
          <MenuButton arrow label={viewer.switchModel} face={name}>
            <OtherModels urlFor={viewerUrl} />
            <MenuItem label={common.allModels} onClick={() => location.assign(urlOf("/models"))} />
          </MenuButton>
        ) : (
          name
        )}
        <ProvenanceTag />
        <WeightsTag weights={weights.value} />
        {isShared && <span class="tag">{viewer.readOnly}</span>}
        {Team && <Team.Versions />}
        <Breadcrumbs />
      </div>
      <div class="bar-group">
        <FindingsButton />
        {!model.isComparison && <Questions />}
        <RunButton />
        <ViewMenu />
      </div>
      <div class="bar-group">
        {hasNotes && <TeamButtons />}
        <ExportMenu />
      </div>
      <div class="bar-group">
        <MoreMenu />
        <CommandButton name="panel" />
      </div>
    </header>
  );
}
