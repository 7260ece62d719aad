import { call } from "../api.js";
import { box, check, choice, element, field, form, page, panel } from "../dom.js";
import { Outlet } from "../outlet.js";
import { addressOf } from "../route.js";

/** @param {any[]} all */
function table(all) {
  /** @type {(tag: "th" | "td", ...cells: (Node | string)[]) => HTMLElement} */
  const row = (tag, ...cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  const rows = all.map(({ name, item_count, recipe, problem }) =>
    row(
      "td",
      element("a", { href: addressOf("browse", { c: name }) }, name),
      item_count.toLocaleString("en"),
      problem ? element("span", { className: "error" }, problem.message) : recipe.preset,
    ),
  );
  return box("panel", element("table", {}, row("th", "Name", "Items", "Signature"), ...rows));
}

/** @param {import("../route.js").Place} place */
export async function collections({ collections: all, signal }) {
  /** @type {string[]} */
  const presets = await (await fetch("presets.json", { signal })).json();
  const name = element("input", { name: "name", required: true });
  const preset = choice(
    "preset",
    presets.map((one) => [one]),
  );
  const originals = element("input", { type: "checkbox", name: "originals" });
  const outlet = new Outlet(signal);
  const create = () =>
    outlet.run("Creating", async () => {
      const c = name.value.trim();
      await call("CreateCollection", {
        name: c,
        recipe: { preset: preset.value },
        keep_originals: originals.checked,
      });
      location.hash = addressOf("browse", { c });
      return [];
    });
  return page(
    "Collections",
    "A collection holds images whose textures can be compared.",
    box(
      "split",
      panel(
        "New collection",
        form(
          "stack",
          "Create",
          create,
          field("Name", name),
          field("Signature", preset),
          check("Keep the original files", originals),
        ),
        outlet.element,
      ),
      all.length > 0
        ? table(all)
        : box("empty", "There is no collection yet. Create one, and then drop images into it."),
    ),
  );
}
