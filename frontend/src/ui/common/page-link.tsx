import type { ComponentProps, JSX } from "preact";

/** A link that this page follows itself, unless it is opened in another tab. */
export function PageLink({
  onFollow,
  href,
  ...link
}: ComponentProps<"a"> & { href: string; onFollow(): unknown }): JSX.Element {
  const follow = (event: MouseEvent): void => {
    if (event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    onFollow();
  };
  return <a href={href} onClick={follow} {...(link as object)} />;
}
