import { request } from "./http";
import { pagePath } from "./model";

/** Waits while the server searches the weights for NaN. True if the analysis may now have more to say. */
export const scanWeights = (model: string, signal: AbortSignal): Promise<boolean> =>
  request(`${pagePath(model)}/scan`, { signal });
