// The first rows of a file, with a menu over each column for what it holds.

import { tags } from "../dom.js";
import { menu } from "../parts/controls.js";
import { grid } from "../parts/layout.js";

const { div } = tags;

const SHOWN_ROWS = 6;

/** By the option of the files route that takes the column. */
const ROLES = {
  text_column: "Text",
  topics_column: "Topics",
  topic_columns: "Yes or no for one topic",
  label_columns: "Class",
  id_column: "Id",
};
const SINGLE_ROLES = ["topics_column", "id_column"];

/** `roles()` gives the choices as options of the files route. */
export function columnPicker({ file: { columns }, roles: found, rows }) {
  const menus = columns.map((column) => {
    const chosen = Object.keys(ROLES).find((role) => [found[role]].flat().includes(column));
    const attributes = { "aria-label": `Role of ${column}`, onchange };
    return menu(attributes, [["", "Only keep"], ...Object.entries(ROLES)], chosen);
  });
  suggestText();

  function onchange({ target }) {
    if (SINGLE_ROLES.includes(target.value)) {
      for (const other of menus)
        if (other !== target && other.value === target.value) other.value = "";
    }
  }

  function roles() {
    const having = (role) => columns.filter((_, place) => menus[place].value === role);
    // An empty name keeps the server from giving the role to a column with a usual name.
    const option = (role) => (SINGLE_ROLES.includes(role) ? (having(role)[0] ?? "") : having(role));
    return Object.fromEntries(Object.keys(ROLES).map((role) => [role, option(role)]));
  }

  /** Where no name gave it away, suggest the column with the most text. */
  function suggestText() {
    if (found.text_column.length || !columns.length) return;
    const sizes = columns.map((column) => rows.map((row) => spelled(row[column])).join("").length);
    menus[sizes.indexOf(Math.max(...sizes))].value = "text_column";
  }

  const head = columns.map((column, place) => [div(column), menus[place]]);
  const cells = (row) => columns.map((column) => div({ dir: "auto" }, spelled(row[column])));
  return { node: grid(head, rows.slice(0, SHOWN_ROWS).map(cells), "prose"), roles };
}

function spelled(cell) {
  return typeof cell === "string" ? cell : cell == null ? "" : JSON.stringify(cell);
}
