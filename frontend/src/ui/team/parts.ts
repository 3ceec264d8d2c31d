/** The team features, as the viewer loads them. */

import "../../styles/team.css";

export { About, PreviousItem, Versions } from "./about";
export { CommentsDrawer, NodeComments } from "./comments";
export { Dialogs } from "./dialogs";
export { followTeam } from "./follow";
