// Storing the files and folders that a user drops in.

import { imageOf, stream } from "./api.js";
import { box, counted, element } from "./dom.js";
import { explained } from "./remedies.js";

/** @typedef {{ path: string, file: File }} Found */

const IMAGE = /\.(jpe?g|png|tiff?|bmp|webp|jp2|j2k|p[bgpn]m)$/i;
const BATCH_FILES = 32;
const BATCH_BYTES = 8 << 20;

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<Found[]>}
 */
async function walk(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) =>
      /** @type {FileSystemFileEntry} */ (entry).file(resolve, reject),
    );
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {Found[][]} */
  const found = [];
  // Each read gives only some of the entries.
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (entries.length === 0) return found.flat();
    found.push(...(await Promise.all(entries.map(walk))));
  }
}

/** @param {DataTransfer} transfer */
export async function dropped(transfer) {
  const walks = [...transfer.items].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry ? walk(entry) : file ? chosen([file]) : [];
  });
  return (await Promise.all(walks)).flat();
}

/** @type {(files: File[]) => Found[]} */
export const chosen = (files) =>
  files.map((file) => ({ path: file.webkitRelativePath || file.name, file }));

/**
 * As with `weft ingest`, an id is the path under the folder, and its first folder is the label.
 * Several folders at once are taken to be classes.
 * @param {Found[]} found
 */
function itemsOf(found) {
  const roots = new Set(found.map(({ path }) => path.split("/")[0]));
  return found
    .filter(({ path }) => !path.includes("/") || (IMAGE.test(path) && !path.includes("/.")))
    .map(({ path, file }) => {
      const parts = path.split("/");
      if (roots.size === 1 && parts.length > 1) parts.shift();
      return { id: parts.join("/"), label: parts.length > 1 ? parts[0] : "", file };
    });
}

/**
 * Returns a report of what became of each file.
 * @param {string} collection
 * @param {Found[]} found
 * @param {import("./api.js").Control} control
 */
export async function upload(collection, found, control) {
  const items = itemsOf(found);
  /** @type {Record<string, number>} */
  const counts = { stored: 0, updated: 0, unchanged: 0 };
  /** @type {string[]} */
  const errors = [];
  /** @type {string[]} */
  const conflicts = [];
  let [next, done] = [0, 0];
  const sendBatches = async () => {
    while (next < items.length) {
      /** @type {object[]} */
      const requests = [];
      for (
        let bytes = 0;
        next < items.length && requests.length < BATCH_FILES && bytes < BATCH_BYTES;
      ) {
        const { id, label, file } = items[next++];
        bytes += file.size;
        await imageOf(file, id).then(
          (image) => requests.push({ collection, item: { id, label, image } }),
          (error) => errors.push(error.message),
        );
      }
      for (const { id, status, error, kept } of await stream("Ingest", requests, control)) {
        for (const { key, stored = "", sent, conflict } of kept) {
          if (conflict) conflicts.push(`${id}: kept the ${key} "${stored}" instead of "${sent}"`);
        }
        if (error) errors.push(explained(error));
        else ++counts[status.replace("INGEST_STATUS_", "").toLowerCase()];
        control.progress({ stage: `${++done} of ${items.length}`, done, total: items.length });
      }
    }
  };
  await Promise.all([sendBatches(), sendBatches()]);
  const skipped = found.length - items.length;
  const totals = Object.entries({ ...counts, failed: errors.length }).map(
    ([status, count]) => `${count} ${status}`,
  );
  return [
    box(
      "report",
      totals.join(", "),
      conflicts.length > 0 && `; ${counted(conflicts.length, "conflict")} with stored values`,
      skipped > 0 && `; skipped ${counted(skipped, "hidden or non-image file")}`,
    ),
    conflicts.length > 0 &&
      element("ul", { className: "errors" }, ...conflicts.map((line) => element("li", {}, line))),
    errors.length > 0 &&
      element(
        "ul",
        { className: "error errors" },
        ...errors.map((error) => element("li", {}, error)),
      ),
  ];
}
