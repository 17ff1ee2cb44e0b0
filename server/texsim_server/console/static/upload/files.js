// Dropped or chosen files -> the ids they would have, by the rule of `texsim ingest`.

// Thumbnails, snapshots and deleted files of NAS boxes, Windows and macOS archives.
const SYSTEM_FOLDERS = [
  "@eadir",
  "#recycle",
  "#snapshot",
  "@recycle",
  "@recently-snapshot",
  "$recycle.bin",
  "system volume information",
  "lost+found",
  "__macosx",
];

const isHidden = (name) => name.startsWith(".") || SYSTEM_FOLDERS.includes(name.toLowerCase());

/** Each is {file, path, inFolder}; the path starts below the folder given. */
export function chosenFiles(files) {
  return files.map((file) => {
    const below = file.webkitRelativePath.replace(/^[^/]*\//, "");
    return { file, path: below || file.name, inFolder: Boolean(below) };
  });
}

/** A folder that is dropped with anything else keeps its name, so that file names cannot clash. */
export async function droppedFiles(transfer) {
  // The browser empties a transfer at the first await.
  const items = [...transfer.items].filter(({ kind }) => kind === "file");
  const roots = items.map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const found = roots.map(({ entry, file }) =>
    entry?.isDirectory
      ? filesBelow(entry, roots.length > 1 ? `${entry.name}/` : "")
      : chosenFiles([file]),
  );
  return (await Promise.all(found)).flat();
}

async function filesBelow(folder, prefix) {
  const reader = folder.createReader();
  const read = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  let found = [];
  for (let entries = await read(); entries.length; entries = await read()) {
    for (const entry of entries) {
      const path = prefix + entry.name;
      if (entry.isDirectory) found = found.concat(await filesBelow(entry, `${path}/`));
      else
        found.push({
          file: await new Promise((...settle) => entry.file(...settle)),
          path,
          inFolder: true,
        });
    }
  }
  return found;
}

/**
 * The `uploads`, each with its `id` and any `rival` for it, and a line about each file `skipped`.
 * A file that was chosen by itself is never skipped: the server says if it is no image.
 */
export function sortOut(found, suffixes, prefix) {
  const isImage = ({ path }) => suffixes.some((suffix) => path.toLowerCase().endsWith(suffix));
  const [uploads, skipped] = [[], []];
  for (const each of found) {
    const { path, inFolder } = each;
    const id = (prefix + path.replace(/(?<=[^/])\.[^./]+$/, "")).normalize("NFC");
    if (inFolder && path.split("/").some(isHidden)) skipped.push(`${path}: hidden`);
    else if (inFolder && !isImage(each)) skipped.push(`${path}: not an image`);
    else uploads.push({ ...each, id });
  }
  for (const claimants of Map.groupBy(uploads.filter(isImage), ({ id }) => id).values()) {
    for (const each of claimants) each.rival = claimants.find((other) => other !== each);
  }
  return { uploads, skipped };
}
