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

export async function droppedFiles(transfer) {
  // The browser empties a transfer at the first await.
  const items = [...transfer.items].filter(({ kind }) => kind === "file");
  const roots = items.map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
  const found = roots.map(({ entry, file }) =>
    entry?.isDirectory ? filesBelow(entry, "") : chosenFiles([file]),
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

/** Leaves out a folder's hidden files and non-images. Each result has an `id` and its `rivals`. */
export function withIds(found, suffixes) {
  const isImage = (path) => suffixes.some((suffix) => path.toLowerCase().endsWith(suffix));
  const wanted = found
    .filter(({ path, inFolder }) => !inFolder || (isImage(path) && !path.split("/").some(isHidden)))
    .map((each) => ({ ...each, id: each.path.replace(/(?<=[^/])\.[^./]+$/, "").normalize("NFC") }));
  const claims = Map.groupBy(
    wanted.filter(({ path }) => isImage(path)),
    ({ id }) => id,
  );
  const rivals = (each) =>
    isImage(each.path) ? claims.get(each.id).filter((other) => other !== each) : [];
  return wanted.map((each) => ({ ...each, rivals: rivals(each) }));
}
