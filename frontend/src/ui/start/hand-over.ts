/** Turns the start page into another of our pages without a navigation, which would lose the chosen files. */

import { render } from "preact";
import { moveTo } from "../common/leaving";

const ending = new AbortController();

export const onHandOver = (stop: () => void): void => ending.signal.addEventListener("abort", stop);

/** For as long as this is the start page. */
export function listen<K extends keyof WindowEventMap>(
  type: K,
  listener: (event: WindowEventMap[K]) => void,
): void {
  addEventListener(type, listener, { signal: ending.signal });
}

const STYLES = "link[rel=stylesheet]";
const addressOf = (element: Element): string | null => element.getAttribute("href");

/** A parsed script never runs, so each element is made anew. Resolves once it has loaded. */
function add(parsed: Element): Promise<unknown> {
  const element = document.createElement(parsed.localName);
  for (const { name, value } of parsed.attributes) element.setAttribute(name, value);
  document.head.append(element);
  return new Promise((resolve, reject) => Object.assign(element, { onload: resolve, onerror: reject }));
}

export async function become(url: string, signal: AbortSignal): Promise<void> {
  const response = await fetch(url, { signal });
  if (!response.ok || response.redirected) throw new Error(`HTTP ${response.status}`);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const [own, wanted] = [document, page].map((each) => [...each.head.querySelectorAll(STYLES)]);
  const lacking = (links: Element[], others: Element[]): Element[] =>
    links.filter((link) => !others.map(addressOf).includes(addressOf(link)));
  const scripts = [...page.head.querySelectorAll("script[src]")];
  for (const link of page.querySelectorAll("link[rel=modulepreload]")) add(link).catch(() => {});
  for (const script of scripts) {
    const link = Object.assign(document.createElement("link"), { rel: "modulepreload" });
    link.setAttribute("href", script.getAttribute("src") ?? "");
    document.head.append(link);
  }
  await Promise.all(lacking(wanted, own).map(add));
  signal.throwIfAborted();
  ending.abort();
  render(null, document.getElementById("app") ?? document.body);
  for (const link of lacking(own, wanted)) link.remove();
  moveTo(url);
  document.title = page.title;
  Object.assign(document.body.dataset, page.body.dataset);
  document.body.replaceChildren(...page.body.querySelectorAll(":scope > :not(noscript)"));
  await Promise.all(scripts.map(add));
}
