import { call } from "../api.js";
import { grid, hitCard, thumbnail } from "../cards.js";
import {
  box,
  button,
  check,
  counted,
  dataUrl,
  element,
  field,
  fill,
  form,
  number,
  page,
  panel,
  svg,
} from "../dom.js";
import { Outlet } from "../outlet.js";
import { Picker } from "../picker.js";
import { Region } from "../region.js";
import { addressOf } from "../route.js";

/**
 * As `weft search --where` reads them, with semicolons between.
 * @param {string} text
 */
function filterOf(text) {
  /** @type {Map<string, object>} */
  const conditions = new Map();
  /** @type {Map<string, string[]>} */
  const allowed = new Map();
  for (const part of text.split(";").filter((one) => one.trim())) {
    const [, key, sign, value] = part.match(/^\s*([^<>=!]+?)\s*([<>]?=)\s*(.*?)\s*$/) ?? [];
    if (!key || (sign !== "=" && !Number.isFinite(Number(value || NaN)))) {
      throw new Error(`The filter "${part.trim()}" is not KEY=VALUE, KEY>=NUMBER or KEY<=NUMBER.`);
    }
    if (sign === "=") allowed.set(key, [...(allowed.get(key) ?? []), value]);
    const test =
      sign === "="
        ? { one_of: { values: allowed.get(key) } }
        : { range: { [sign === ">=" ? "min" : "max"]: Number(value) } };
    conditions.set(sign === "=" ? key : part, { key, ...test });
  }
  return { conditions: [...conditions.values()] };
}

/**
 * One panel for each scene that has hits, with their ranks on it.
 * @param {string} collection
 * @param {any[]} hits
 * @param {AbortSignal} signal
 */
async function scenes(collection, hits, signal) {
  const ids = new Set(hits.map((hit) => hit.placement?.scene).filter(Boolean));
  const panels = [...ids].map(async (id) => {
    const { width, height, overview } = await call("GetScene", { collection, id }, signal);
    const size = Math.max(width, height) / 32;
    const marks = hits.flatMap(({ placement }, index) =>
      placement?.scene !== id
        ? []
        : [
            svg("rect", placement.box),
            svg(
              "text",
              { x: placement.box.x + size / 5, y: placement.box.y + size, "font-size": size },
              `${index + 1}`,
            ),
          ],
    );
    const image = element("img", {
      src: dataUrl("image/jpeg", overview),
      alt: `Where the hits lie in ${id}`,
    });
    return (
      overview !== "" &&
      panel(id, box("canvas", image, svg("svg", { viewBox: `0 0 ${width} ${height}` }, ...marks)))
    );
  });
  return box("cards scenes", ...(await Promise.all(panels)));
}

/** The hits that the user has judged. */
class Feedback {
  /** @type {Map<string, string>} */
  marks = new Map();
  #summary = box("soft grow");
  element = box("row middle", this.#summary);

  /**
   * @param {URLSearchParams} parameters
   * @param {() => unknown} run
   */
  constructor(parameters, run) {
    for (const mark of ["good", "bad"])
      for (const id of parameters.getAll(mark)) this.marks.set(id, mark);
    this.element.append(
      button("Search again", run),
      button("Clear marks", () => {
        this.clear();
        run();
      }),
    );
    this.#update();
  }

  /** @param {string} mark */
  examples(mark) {
    return [...this.marks].filter(([, given]) => given === mark).map(([id]) => ({ id }));
  }

  clear() {
    this.marks.clear();
    this.#update();
  }

  /** @param {string} id */
  buttons(id) {
    const show = () =>
      pair.forEach((one) => (one.ariaPressed = `${this.marks.get(id) === one.className}`));
    const pair = Object.entries({ good: "✓", bad: "✕" }).map(([mark, sign]) => {
      const onclick = () => {
        if (this.marks.get(id) === mark) this.marks.delete(id);
        else this.marks.set(id, mark);
        show();
        this.#update();
      };
      return element(
        "button",
        { className: mark, title: `Mark as ${mark}`, ariaLabel: `Mark ${id} as ${mark}`, onclick },
        sign,
      );
    });
    show();
    return pair;
  }

  #update() {
    this.element.hidden = this.marks.size === 0;
    fill(
      this.#summary,
      `${counted(this.examples("good").length, "hit")} marked good, and ${this.examples("bad").length} bad`,
    );
  }
}

/** @param {import("../route.js").Place} place */
export async function search({ collection, parameters, collections, signal }) {
  let id = parameters.get("id");
  const where = element("input", {
    name: "where",
    value: parameters.get("where") ?? "",
    placeholder: "label=oak; year>=2019",
  });
  const k = number("k", Number(parameters.get("k")) || 18, 1, 500);
  const rerank = element("input", {
    type: "checkbox",
    name: "rerank",
    checked: parameters.has("rerank"),
    onchange: run,
  });
  const outlet = new Outlet(signal, "Drop, paste or choose an image, or click one while browsing.");
  const feedback = new Feedback(parameters, run);
  const region = new Region();
  const picker = new Picker(signal, (picked) => {
    id = null;
    feedback.clear();
    region.attach(picked, run);
    run();
  });

  function remember() {
    const shared = new URLSearchParams({ c: collection, ...(id && { id }), k: k.value });
    if (where.value) shared.set("where", where.value);
    if (rerank.checked) shared.set("rerank", "diffusion");
    for (const [judged, mark] of id ? feedback.marks : []) shared.append(mark, judged);
    history.replaceState(null, "", addressOf("search", shared));
  }

  /** @returns {Promise<void>} */
  function run() {
    return outlet.run("Searching", async (control) => {
      const query = id
        ? { id }
        : { image: { ...picker.require().image, region: region.box && { box: region.box } } };
      const request = {
        collection,
        query,
        k: k.valueAsNumber,
        filter: filterOf(where.value),
        rerank: rerank.checked ? "RERANK_DIFFUSION" : undefined,
        positives: feedback.examples("good"),
        negatives: feedback.examples("bad"),
      };
      remember();
      /** @type {{ hits: any[], exact: boolean }} */
      const { hits, exact } = await call("Search", request, control.signal);
      if (hits.length === 0)
        return [
          box("empty", where.value ? "No item passes the filter." : "The collection is empty."),
        ];
      return [
        grid(
          hits.map((hit, index) => hitCard(collection, hit, index, ...feedback.buttons(hit.id))),
        ),
        !exact && box("soft", "These come from a short-list, which may miss a few."),
        await scenes(collection, hits, control.signal),
      ];
    });
  }

  if (id) {
    const name = id;
    const original = async () => ({
      name,
      data: (await call("GetItem", { collection, id: name, with_original: true })).original,
    });
    const kept = collections.find((one) => one.name === collection)?.keep_originals;
    fill(
      picker.preview,
      box("canvas", thumbnail(collection, id)),
      box("soft name", id),
      kept && button("Search a region of it", () => picker.show(original())),
    );
    run();
  }
  return page(
    "Search",
    "The nearest textures come first. Mark hits as good or bad to steer the next search.",
    box(
      "split",
      box(
        "panel stack",
        picker.element,
        form(
          "stack",
          "Search",
          run,
          region.element,
          field("Filter", where),
          box("row", field("Hits", k), check("Re-rank by diffusion", rerank)),
        ),
      ),
      box("stack", feedback.element, outlet.element),
    ),
  );
}
