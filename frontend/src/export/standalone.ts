/** The script of an exported page: the viewer, with the model read from the page itself. */

import "./embed";
import "../ui/viewer/page";
import "./standalone.css";
