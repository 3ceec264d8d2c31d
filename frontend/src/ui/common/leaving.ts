/** Leaving a page, where a transfer would end with it. */

const warnings = new Set<() => string>();
let ownPath = location.pathname;

function warn(event: BeforeUnloadEvent): void {
  if (warnings.size) event.preventDefault();
}

/** Asks before the page is left, until the returned function is called. */
export function guardLeaving(warning: () => string): () => void {
  warnings.add(warning);
  addEventListener("beforeunload", warn); // only meanwhile, since it keeps a page out of the Back cache
  return () => {
    warnings.delete(warning);
    if (!warnings.size) removeEventListener("beforeunload", warn);
  };
}

export function moveTo(url: string): void {
  history.pushState(null, "", url);
  ownPath = location.pathname;
}

/** After `moveTo`, the browser takes two pages for one, and goes between them without loading either. */
export function loadOtherPages(): void {
  addEventListener("popstate", onPop, { capture: true });
}

function onPop(event: PopStateEvent): void {
  if (location.pathname === ownPath) return;
  event.stopImmediatePropagation();
  const [warning] = warnings;
  if (warning && !confirm(warning())) {
    history.forward();
    return;
  }
  warnings.clear();
  location.reload();
}
