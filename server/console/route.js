// The address says which view is shown, and of what, so that it can be shared.

/**
 * @typedef {object} Place
 * @property {string} collection Empty if there is none.
 * @property {URLSearchParams} parameters
 * @property {any[]} collections
 * @property {AbortSignal} signal Aborted when the user leaves.
 */

/** @type {(view: string, parameters: Record<string, string> | URLSearchParams) => string} */
export const addressOf = (view, parameters) => `#/${view}?${new URLSearchParams(parameters)}`;

export function currentRoute() {
  const url = new URL(location.hash.replace(/^#\/*/, "/"), location.origin);
  return { view: url.pathname.slice(1), parameters: url.searchParams };
}

/** Shows the current address afresh. */
export const reload = () => dispatchEvent(new HashChangeEvent("hashchange"));
