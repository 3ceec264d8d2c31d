import { useSignal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";

/** The room inside an element, kept up to date. It is 0 until just before the first paint. */
export function useWidth(element: { current: HTMLElement | null }): number {
  const width = useSignal(0);
  useLayoutEffect(() => {
    const measure = (): void => {
      width.value = element.current?.clientWidth ?? 0;
    };
    const observer = new ResizeObserver(measure);
    if (element.current) observer.observe(element.current);
    measure();
    return () => observer.disconnect();
  }, []);
  return width.value;
}
