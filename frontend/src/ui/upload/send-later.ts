/** For `import()`. A module that is imported in both ways would cost the viewer one more script at its start. */

export { sendModel } from "./send";
