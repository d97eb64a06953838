// A custom function's arguments as the server takes them.
//
// Excel hands a blank cell over as 0, "" or null, by version and kind of parameter. It must never count as 0,
// so wherever an argument could be hiding one, its cells are looked up.

import { loop } from "./batch.js";
import { SHEET_ROWS, inExcel, parseAddress, rangeOf, readPlaces } from "./cells.js";

/** @typedef {import("./cells.js").Place} Place */

/**
 * A function that reads one place. The places that many cells ask for are read together.
 * @template T
 * @param {(context: Excel.RequestContext, places: Place[]) => Promise<T[]>} readAll
 * @returns {(place: Place) => Promise<T>}
 */
function batched(readAll) {
  /** @type {{place: Place, resolve: (found: T) => void, reject: (error: unknown) => void}[]} */
  const unread = [];
  const read = loop(
    () => unread.length > 0,
    async () => {
      const taken = unread.splice(0, 2000);
      const places = taken.map((each) => each.place);
      try {
        const found = await inExcel((context) => readAll(context, places));
        taken.forEach((each, index) => each.resolve(found[index]));
      } catch (error) {
        for (const each of taken) each.reject(error);
      }
    },
  );
  return (place) =>
    new Promise((resolve, reject) => {
      unread.push({ place, resolve, reject });
      read();
    });
}

const lookUp = batched(readPlaces);

const formulaAt = batched(async (context, places) => {
  const { worksheets } = context.workbook;
  const cells = places.map((place) => rangeOf(worksheets.getItem(place.sheet), place).load("formulas"));
  await context.sync();
  return cells.map((cell) => String(cell.formulas[0][0]));
});

/**
 * The cell that calls a function, with its formula's text if Excel gives that.
 * @param {string | undefined} address
 */
export async function formulaCell(address) {
  const place = parseAddress(address);
  return place && { ...place, formula: await formulaAt({ ...place, rows: 1, columns: 1 }).catch(() => "") };
}

/**
 * @param {any[][] | null | undefined} matrix Null if the argument was omitted.
 * @param {string | undefined} address Empty for a typed value or a computed array.
 * @returns {Promise<Given>}
 */
export async function toGiven(matrix, address) {
  if (matrix === null || matrix === undefined) return null;
  let rows = matrix.map((row) => row.map(toCell));
  if (!address) return rows.length === 1 && rows[0].length === 1 && rows[0][0] === null ? null : { rows };
  const corner = parseAddress(address);
  const place = corner && { ...corner, rows: rows.length, columns: rows[0].length };
  if (rows.some((row) => row.includes(0) || row.includes(""))) rows = await withBlanks(rows, place, address);
  if (!place) return { rows };
  if (rows.length === SHEET_ROWS) {
    while (rows.length > 1 && rows[rows.length - 1].every((cell) => cell === null)) rows.pop();
  }
  return { rows, origin: { sheet: place.sheet, row: place.row, column: place.column } };
}

/**
 * @param {any} value
 * @returns {Cell}
 */
const toCell = (value) => (value && typeof value === "object" ? { error: value.code ?? "#VALUE!" } : value);

/**
 * @param {Cell[][]} rows
 * @param {Place | null} place
 * @param {string} address
 */
async function withBlanks(rows, place, address) {
  const found = place && (await lookUp(place));
  if (!found)
    throw new Error(`Can't tell blanks from zeros in ${address}. Copy those cells into this workbook.`);
  return rows.map((row, down) =>
    row.map((cell, across) =>
      (cell === 0 || cell === "") && (found[down]?.[across] ?? null) === null ? null : cell,
    ),
  );
}
