// The frame around the views: the theme, the navigation, and the choice of collection.

import { call } from "./api.js";
import { box, button, element, failure, fill, page } from "./dom.js";
import { addressOf, currentRoute, reload } from "./route.js";
import { browse } from "./views/browse.js";
import { classify } from "./views/classify.js";
import { collections } from "./views/collections.js";
import { evaluate } from "./views/evaluate.js";
import { inspect } from "./views/inspect.js";
import { search } from "./views/search.js";
import { segment } from "./views/segment.js";
import { synthesize } from "./views/synthesize.js";

const VIEWS = new Map(
  Object.entries({ collections, browse, search, classify, evaluate, segment, synthesize, inspect }),
);
const NEED_A_COLLECTION = new Set(["browse", "search", "classify", "evaluate"]);

/** @type {(selector: string) => HTMLElement} */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
const main = find("main");
const chooser = /** @type {HTMLSelectElement} */ (find("#collection"));
/** @type {(name: string) => string} */
const titleOf = (name) => name[0].toUpperCase() + name.slice(1);
let visit = new AbortController();

/**
 * @param {string} view
 * @param {string} collection
 */
function showNavigation(view, collection) {
  document.title = `${titleOf(view)} · Weft`;
  const links = [...VIEWS.keys()].map((name) =>
    element(
      "a",
      { href: addressOf(name, { c: collection }), ariaCurrent: name === view ? "page" : null },
      titleOf(name),
    ),
  );
  fill(find("nav"), ...links);
}

async function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const { view: asked, parameters } = currentRoute();
  const view = VIEWS.has(asked) ? asked : "collections";
  fill(main, box("empty", "Loading…"));
  try {
    const { collections: all } = await call("ListCollections", {}, signal);
    const collection = parameters.get("c") || all[0]?.name || "";
    showNavigation(view, collection);
    fill(
      chooser,
      ...all.map(
        (/** @type {{ name: string }} */ { name }) =>
          new Option(name, name, false, name === collection),
      ),
    );
    chooser.hidden = all.length === 0;
    chooser.onchange = () => (location.hash = addressOf(view, { c: chooser.value }));
    const shown =
      NEED_A_COLLECTION.has(view) && !collection
        ? page(
            titleOf(view),
            "",
            box(
              "empty",
              "There is no collection yet. ",
              element("a", { href: "#/collections" }, "Create one."),
            ),
          )
        : await VIEWS.get(view)?.({ collection, parameters, collections: all, signal });
    signal.throwIfAborted();
    fill(main, shown);
    main.focus({ preventScroll: true });
  } catch (error) {
    if (!signal.aborted)
      fill(main, box("stack", failure(error), box("", button("Try again", reload))));
  }
}

const { classList } = document.documentElement;
classList.toggle(
  "dark",
  localStorage.theme
    ? localStorage.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches,
);
find("#theme").onclick = () => (localStorage.theme = classList.toggle("dark") ? "dark" : "light");
addEventListener("hashchange", show);
show();
