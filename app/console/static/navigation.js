// Moving between pages.

import { address } from "./format.js";

export const link = (path, query) => `#/${address(path, query)}`;

/** Open a page, afresh if it is the one that is shown. */
export function go(path, query) {
  if (location.hash === link(path, query)) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = link(path, query);
}

/** Keep a choice in the address, for a reload or a bookmark, and stay on the page. */
export function remember(path, query) {
  history.replaceState(null, "", link(path, query));
}
