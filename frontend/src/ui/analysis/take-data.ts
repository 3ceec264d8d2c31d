/** The ways in for a file of one's own data. */

import { addData } from "./own-data";
import { showCosts } from "./state";

export function takeData(file: File | undefined): void {
  if (!file) return;
  addData(file);
  showCosts.value = true;
}

export function chooseData(): void {
  const input = Object.assign(document.createElement("input"), { type: "file" });
  input.addEventListener("change", () => takeData(input.files?.[0]));
  input.click();
}
