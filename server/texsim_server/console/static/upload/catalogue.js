// A catalogue: a table whose rows become the metadata of the textures that they name.

import { call, within } from "../api.js";
import { askingForChoices } from "../choices.js";
import { listFold, notice } from "../controls.js";
import { ask } from "../dialogs.js";
import { h } from "../dom.js";
import { count } from "../wording.js";

/** Gives a report. It asks first if it would change any texture but those just `uploaded`. */
export async function applyCatalogue(collection, { file, listColumns }, uploaded = new Set()) {
  const send = (query) =>
    call("POST", within(collection, "catalogue"), {
      query: { file_name: file.name, list_columns: listColumns, ...query },
      body: file,
    });
  return askingForChoices(async (chosen) => {
    const plan = await send({ ...chosen, dry_run: true });
    const { changed, ids } = plan.changes;
    if (changed > uploaded.size || ids.some((id) => !uploaded.has(id))) {
      await ask(`Apply ${file.name}?`, report(plan, "It would change"), "Apply");
    }
    return report(await send(chosen), `“${file.name}” changed`);
  });
}

function report(result, opening) {
  const { id_column, changes, unmatched_rows, unmatched_textures } = result;
  const rows = unmatched_rows.map(({ row, name, reason }) => `Row ${row}, “${name}”: ${reason}`);
  const failures = changes.failures.map(({ id, error }) => `${id}: ${error.message}`);
  const changed = count(changes.changed, "texture");
  return h(
    "div.stack.catalogued",
    {},
    notice(`${opening} the metadata of ${changed}, named by the column “${id_column}”.`),
    listFold(`Not used: ${count(result.unmatched_row_count, "row")}`, rows),
    listFold(`In no row: ${count(result.unmatched_texture_count, "texture")}`, unmatched_textures),
    listFold(`Failed: ${count(changes.failed, "texture")}`, failures),
  );
}
