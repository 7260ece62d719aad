// Stored items, as thumbnails that lead to a search.

import { call } from "./api.js";
import { box, dataUrl, element } from "./dom.js";
import { addressOf } from "./route.js";

/** @type {WeakMap<Element, () => unknown>} */
const loaders = new WeakMap();
const watcher = new IntersectionObserver((entries) => {
  for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
    watcher.unobserve(target);
    loaders.get(target)?.();
  }
});

/**
 * It is fetched once it is on the screen.
 * @param {string} collection
 * @param {string} id
 */
export function thumbnail(collection, id) {
  const image = element("img", { draggable: false, alt: "" });
  loaders.set(image, async () => {
    const item = await call("GetItem", { collection, id, with_thumbnail: true }).catch(
      () => undefined,
    );
    if (item?.thumbnail) image.src = dataUrl("image/jpeg", item.thumbnail);
  });
  watcher.observe(image);
  return image;
}

/**
 * @param {string} collection
 * @param {{ id: string, metadata: Record<string, string> }} item
 * @param {import("./dom.js").Child} heading
 * @param {import("./dom.js").Child[]} more
 */
export function card(collection, { id, metadata }, heading, ...more) {
  const title = [id, ...Object.entries(metadata).map(([key, value]) => `${key}: ${value}`)].join(
    "\n",
  );
  const href = addressOf("search", { c: collection, id });
  return element(
    "li",
    { className: "card" },
    element(
      "a",
      { href, title, ariaLabel: `Search for items like ${id}` },
      thumbnail(collection, id),
    ),
    box("stack", heading, element("div", { className: "soft name id", title }, id), ...more),
  );
}

/**
 * @param {string} collection
 * @param {any} hit
 * @param {number} index
 * @param {import("./dom.js").Child[]} controls
 */
export const hitCard = (collection, hit, index, ...controls) =>
  card(
    collection,
    hit,
    element("strong", { className: "name" }, `${index + 1}. ${hit.label}`),
    box(
      "row middle",
      element("span", { className: "grow", title: "Divergence" }, hit.divergence.toFixed(3)),
      ...controls,
    ),
  );

/** @type {(cards: HTMLElement[]) => HTMLElement} */
export const grid = (cards) => element("ul", { className: "cards" }, ...cards);
