// The console's addresses. All of a page's state is in the fragment, so any view can be bookmarked.

/** @param {string} page @param {Record<string, string>} query */
function link(page, query) {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return `#/${page}${text && "?"}${text}`;
}

/** @param {{filter?: string, show?: string}} query */
export const flowLink = (query) => link("", query);

/** @param {string} name @param {{msgId?: string}} [query] */
export const queueLink = (name, query) => link("queue", { name, ...query });

/** @param {string} by @param {string} id @param {{since?: string, until?: string}} [times] */
export const searchLink = (by, id, times) => link("search", { [by]: id, ...times });

export function currentRoute() {
  const [, page, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  return { page, query: new URLSearchParams(query) };
}
