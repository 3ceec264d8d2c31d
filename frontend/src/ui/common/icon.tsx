import type { JSX } from "preact";

/** Outlines on a 20-unit grid. */
const PATHS = {
  plus: "M10 4v12M4 10h12",
  play: "M6 4l10 6-10 6z",
  minus: "M4 10h12",
  close: "M5 5l10 10M15 5L5 15",
  check: "M4 10.5l4 4 8-9",
  right: "M8 5l5 5-5 5",
  down: "M5 8l5 5 5-5",
  fit: "M3 7V3h4M13 3h4v4M17 13v4h-4M7 17H3v-4M7.5 7.5h5v5h-5z",
  fullScreen: "M12 3h5v5M17 3l-5.5 5.5M8 17H3v-5M3 17l5.5-5.5",
  unfold: "M6 7l4-4 4 4M6 13l4 4 4-4M4 10h12",
  fold: "M6 3l4 4 4-4M6 17l4-4 4 4M4 10h12",
  home: "M3 10l7-7 7 7M5 8.5V17h10V8.5",
  search: "M9 3a6 6 0 100 12A6 6 0 009 3zM13.5 13.5L17 17",
  download: "M10 3v10M6 9l4 4 4-4M4 17h12",
  upload: "M10 13V3M6 7l4-4 4 4M3 13v4h14v-4",
  link: "M8.5 11.5l3-3M9 6l1.5-1.5a3.5 3.5 0 015 5L14 11M11 14l-1.5 1.5a3.5 3.5 0 01-5-5L6 9",
  theme: "M16.5 12A7 7 0 018 3.5 7 7 0 1016.5 12z",
  help: "M10 2.5a7.5 7.5 0 100 15 7.5 7.5 0 000-15zM7.8 8a2.2 2.2 0 113.2 2c-.7.4-1 .8-1 1.5M10 14v.1",
  panel: "M3 4h14v12H3zM12 4v12",
  legend: "M3 4h4v4H3zM3 12h4v4H3zM10 6h7M10 14h7",
  sliders: "M3 6h8M15 6h2M3 14h2M9 14h8M13 4v4M7 12v4",
  bars: "M4 5h12M4 10h8M4 15h4",
  palette: "M10 3S5 8.5 5 12a5 5 0 0010 0c0-3.5-5-9-5-9z",
  compare: "M4 7h11M12 4l3 3-3 3M16 13H5M8 10l-3 3 3 3",
  trash: "M4 6h12M8 6V3.5h4V6M5.5 6l.7 11h7.6l.7-11",
  focus: "M10 5a5 5 0 100 10 5 5 0 000-10zM10 2v5M10 13v5M2 10h5M13 10h5",
  upstream: "M10 17V4M5 9l5-5 5 5",
  downstream: "M10 3v13M5 11l5 5 5-5",
  left: "M12 5l-5 5 5 5",
  more: "M4.5 9.3a.7.7 0 100 1.4.7.7 0 000-1.4zM10 9.3a.7.7 0 100 1.4.7.7 0 000-1.4zM15.5 9.3a.7.7 0 100 1.4.7.7 0 000-1.4z",
  comment: "M3 4h14v10H9l-3.5 3v-3H3z",
  bookmark: "M5.5 3h9v14L10 13.5 5.5 17z",
  person: "M10 3.5a3 3 0 100 6 3 3 0 000-6zM4 17c0-6 12-6 12 0",
  folder: "M3 5h5l1.5 2H17v9H3z",
  newFolder: "M3 5h5l1.5 2H17v9H3zM10 9.5v4M8 11.5h4",
  share: "M10 12V3M6.5 6.5L10 3l3.5 3.5M6 9.5H4V17h12V9.5h-2",
  stack: "M10 3l7 3.5-7 3.5-7-3.5zM3 10l7 3.5 7-3.5M3 13.5l7 3.5 7-3.5",
  pencil: "M4 16l.7-3.4L13.3 4 16 6.7l-8.6 8.6zM11.5 5.8l2.7 2.7",
  key: "M6.5 10a3.5 3.5 0 100 7 3.5 3.5 0 000-7zM9 11l7.5-7.5M14 6l2.5 2.5",
  path: "M5 3a2 2 0 100 4 2 2 0 000-4zM15 13a2 2 0 100 4 2 2 0 000-4zM5 7c0 6 10 0 10 6",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): JSX.Element {
  return (
    <svg class="icon" viewBox="0 0 20 20" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

interface ButtonProps {
  icon: IconName;
  label: string;
  hint?: string;
  pressed?: boolean;
  disabled?: boolean;
  onClick(): void;
}

export function IconButton({ icon, label, hint, pressed, ...rest }: ButtonProps): JSX.Element {
  const title = hint ? `${label} (${hint})` : label;
  return (
    <button type="button" class="quiet" aria-label={label} title={title} aria-pressed={pressed} {...rest}>
      <Icon name={icon} />
    </button>
  );
}
