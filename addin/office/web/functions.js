// The custom functions: one wrapper, which associate.js gives each name in the registry.

import { formulaCell, toGiven } from "./arguments.js";
import { call } from "./batch.js";
import { inExcel, parseAddress, rangeOf } from "./cells.js";
import { registry } from "./registry.js";
import { UnreachableError, connection, messageOf } from "./server.js";

const WITH_MESSAGE = ["#VALUE!", "#N/A"];
const WITHOUT_MESSAGE = ["#NUM!", "#DIV/0!", "#NULL!"]; // a custom function can return no others
const MESSAGES_KEPT = 20;

/** Why cells failed, by address. Sends "change". */
export const failures = Object.assign(new EventTarget(), {
  messages: /** @type {Map<string, string>} */ (new Map()),
});
/** @type {Set<string>} The cells that failed for want of the server. */
const stranded = new Set();
/** @type {Set<string>} The unknown handles whose own cells were recalculated. */
const refitted = new Set();
/** @type {Map<string, Set<string>>} By a fit's cell, the cells that wait for its handle to be known. */
const readers = new Map();

const specs = Object.fromEntries(registry.functions.map((spec) => [spec.name, spec]));

connection.addEventListener("change", () => {
  if (connection.trouble) return;
  recalculate([...stranded]);
  stranded.clear();
});

/**
 * @param {string} name
 * @param {any[]} values
 * @param {CustomFunctions.Invocation} invocation
 * @param {AbortSignal} signal
 */
export async function evaluate(name, values, invocation, signal) {
  const spec = specs[name];
  const fixed = spec.arguments.length;
  const matrices = [...values.slice(0, fixed), ...(values[fixed] ?? [])];
  const addresses = invocation.parameterAddresses?.flat() ?? []; // one for each argument, repeated or not
  /** @type {Cell[][]} */
  let cells;
  try {
    const given = await Promise.all(matrices.map((matrix, index) => toGiven(matrix, addresses[index])));
    const cell = spec.uses_cell ? await formulaCell(invocation.address) : null;
    cells = await call(spec.name, given, cell, signal);
  } catch (error) {
    if (error instanceof UnreachableError && invocation.address) stranded.add(invocation.address);
    const failure = { error: "#N/A", message: messageOf(error) };
    cells = [spec.table ? [failure, failure.message] : [failure]];
  }
  const corner = isFailure(cells[0][0]) ? cells[0][0] : null;
  remember(invocation.address ?? spec.name, corner?.message);
  if (corner?.error === "#REF!") refit(spec, matrices, addresses, invocation.address);
  else wakeReaders(invocation.address);
  if (corner && cells.length === 1 && cells[0].length === 1) throw toError(corner);
  return cells.map((row) => row.map((cell) => (isFailure(cell) ? toError(cell) : cell)));
}

/**
 * @param {Cell} cell
 * @returns {cell is Failure}
 */
const isFailure = (cell) => typeof cell === "object" && cell !== null;

/** @param {Failure} failure */
function toError({ error, message }) {
  const code = /** @type {CustomFunctions.ErrorCode} */ (error);
  if (WITHOUT_MESSAGE.includes(error)) return new CustomFunctions.Error(code);
  return new CustomFunctions.Error(
    WITH_MESSAGE.includes(error) ? code : CustomFunctions.ErrorCode.invalidValue,
    message,
  );
}

/**
 * @param {string} address
 * @param {string | undefined} message
 */
function remember(address, message) {
  const { messages } = failures;
  if (!messages.delete(address) && !message) return;
  if (message) messages.set(address, message);
  if (messages.size > MESSAGES_KEPT) messages.delete([...messages.keys()][0]);
  failures.dispatchEvent(new Event("change"));
}

/**
 * A handle from a colleague's machine is unknown here until its own cell has been calculated.
 * @param {FunctionSpec} spec
 * @param {any[]} matrices
 * @param {string[]} addresses
 * @param {string} [reader]
 */
function refit(spec, matrices, addresses, reader = "") {
  const sources = matrices.flatMap((matrix, index) => {
    const handle = matrix?.[0][0];
    const { kind } = spec.arguments[index] ?? spec.repeating[0];
    if (kind !== "fit" || typeof handle !== "string") return [];
    const source = cornerOf(addresses[index]);
    if (source) readers.set(source, (readers.get(source) ?? new Set()).add(reader));
    if (refitted.has(handle)) return [];
    refitted.add(handle);
    return [addresses[index]];
  });
  recalculate(sources);
}

/**
 * `Range.calculate` may leave the cells that depend on the range as they were.
 * @param {string} [address]
 */
function wakeReaders(address) {
  const source = readers.size ? cornerOf(address) : "";
  const waiting = readers.get(source);
  readers.delete(source);
  if (waiting) setTimeout(() => recalculate([...waiting])); // once Excel has this cell's result
}

/** @param {string} [address] */
function cornerOf(address) {
  const place = parseAddress(address);
  return place ? [place.sheet, place.row, place.column].join() : "";
}

/** @param {string[]} addresses Of each, the top-left cell. */
async function recalculate(addresses) {
  const places = addresses.flatMap((address) => parseAddress(address) ?? []);
  if (!places.length) return;
  await inExcel(async (context) => {
    const sheets = context.workbook.worksheets.load("items/name");
    await context.sync();
    for (const place of places) {
      const sheet = sheets.items.find(({ name }) => name === place.sheet); // it may have gone since
      if (sheet) rangeOf(sheet, { ...place, rows: 1, columns: 1 }).calculate();
    }
  });
}
