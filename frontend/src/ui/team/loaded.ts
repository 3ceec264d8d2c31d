/** The team features' code, which is fetched only after the first view is drawn. */

import { signal } from "@preact/signals";
import type * as Team from "./parts";

export const team = signal<typeof Team | null>(null);
