/** What `later` loads. Whatever else imports one of these brings it into the first script. */

export { CostsDrawer } from "../analysis/drawer";
export { ChangesDrawer } from "../compare/drawer";
export { Browser } from "../panel/browser";
export { RunDrawer } from "../run/drawer";
export { Guide, Help, Legend } from "./help";
