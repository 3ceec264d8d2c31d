import "virtual:tokens.css";
import "./styles/base.css";
