import { call } from "../api.js";
import { card, grid } from "../cards.js";
import { box, button, choice, counted, element, failure, field, fill, page } from "../dom.js";
import { Outlet } from "../outlet.js";
import { fileButton, onDrop } from "../picker.js";
import { chosen, dropped, upload } from "../upload.js";

/** A page is as many cards as the window has room for. */
function pageSize() {
  const room = Math.min(innerWidth, 1350) - 38;
  const columns = Math.max(1, Math.floor((room + 12) / 152));
  return columns * Math.max(2, Math.floor((innerHeight - 230) / (room / columns + 62)));
}

/** @param {import("../route.js").Place} place */
export async function browse({ collection, signal }) {
  const labels = choice("label", []);
  const [items, uploads, notice] = [new Outlet(signal), new Outlet(signal), box("")];
  /** The tokens of this page and of those before it. */
  let tokens = [""];
  let nextToken = "";
  const back = button("← Previous", () => show(tokens.slice(0, -1)));
  const next = button("Next →", () => show([...tokens, nextToken]));

  async function countLabels() {
    const described = await call("DescribeCollection", { name: collection }, signal);
    const { value } = labels;
    // "=" tells the empty label from no filter.
    const options = Object.keys(described.labels)
      .sort()
      .map(
        (label) =>
          new Option(
            `${label || "No label"} (${described.labels[label].toLocaleString("en")})`,
            `=${label}`,
            false,
            value === `=${label}`,
          ),
      );
    fill(
      labels,
      new Option(`All ${counted(described.collection.item_count, "item")}`, ""),
      ...options,
    );
  }

  /** @param {any} item */
  function editable(item) {
    const input = element("input", {
      value: item.label,
      placeholder: "No label",
      ariaLabel: `Label of ${item.id}`,
    });
    input.onchange = async () => {
      try {
        item.label = (
          await call("UpdateItem", { collection, id: item.id, label: input.value.trim() })
        ).item.label;
        fill(notice);
        await countLabels();
      } catch (error) {
        fill(notice, failure(error));
      }
      input.value = item.label;
    };
    return card(collection, item, input);
  }

  /** @param {string[]} path */
  const show = (path) =>
    items.run("Loading", async (control) => {
      const conditions = labels.value ? [{ key: "label", equals: labels.value.slice(1) }] : [];
      const request = {
        collection,
        filter: { conditions },
        page_size: pageSize(),
        page_token: path.at(-1),
      };
      const found = await call("ListItems", request, control.signal);
      [tokens, nextToken] = [path, found.next_page_token];
      [back.disabled, next.disabled] = [path.length === 1, !nextToken];
      return [
        found.items.length > 0
          ? grid(found.items.map(editable))
          : box("empty drop", "Drop images here, or a folder with one folder a class."),
      ];
    });

  // One after the other, so that a second drop does not cancel the first.
  let queue = Promise.resolve();
  /** @param {import("../upload.js").Found[] | Promise<import("../upload.js").Found[]>} found */
  const add = (found) =>
    (queue = queue.then(async () => {
      await uploads.run("Storing", async (control) => upload(collection, await found, control));
      await countLabels().then(
        () => show([""]),
        (error) => fill(notice, failure(error)),
      );
    }));

  onDrop(signal, (transfer) => add(dropped(transfer)));
  labels.onchange = () => show([""]);
  await countLabels();
  show([""]);
  return page(
    collection,
    "Click an image to find others like it, or a label to change it. Drop in files or folders to add them.",
    box(
      "row",
      field("Label", labels),
      back,
      next,
      box("grow"),
      fileButton("Add images", { name: "files", multiple: true }, (files) => add(chosen(files))),
      fileButton("Add a folder", { name: "folder", webkitdirectory: true }, (files) =>
        add(chosen(files)),
      ),
    ),
    notice,
    uploads.element,
    items.element,
  );
}
