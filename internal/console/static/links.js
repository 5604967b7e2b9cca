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

/** @param {string} by @param {string} id */
export const searchLink = (by, id) => link("search", { [by]: id });

export function currentRoute() {
  const [, page, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  return { page, query: new URLSearchParams(query) };
}
