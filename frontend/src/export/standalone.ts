/** The script of an exported page: the viewer, with the model read from the page itself. */

import "./embed";
import "../viewer";
import "./standalone.css";
