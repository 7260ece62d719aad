// Errors in the words of the console. base/remedy.h has the names of the remedies.

/** @type {Record<string, string>} */
const WORDS = {
  keep_originals: "create a collection with “Keep the original files” ticked",
  label_items: "drop in one folder for each label",
  list_collections: "the Collections page shows those that exist",
  replace: "rename the file, or delete the stored item first",
  tile: "the console cannot cut up a scene, but `weft ingest --tile` can",
};

/**
 * The message, with its way out given as something to do here.
 * @param {{ message: string, remedy?: { name: string, text: string } }} error
 */
export function explained({ message, remedy }) {
  const words = remedy && WORDS[remedy.name];
  const at = remedy ? message.lastIndexOf(remedy.text) : -1;
  if (!words || at < 0) return message;
  return message.slice(0, at) + words + message.slice(at + remedy.text.length);
}
