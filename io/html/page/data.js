// Reads what the writer put into the page: one block of base64, with long columns of numbers and then JSON.
import { Hierarchy } from "./hierarchy.js";

/** @type {Record<string, new (buffer: ArrayBuffer, offset: number, length: number) => unknown>} */
const columnTypes = {
  u8: Uint8Array,
  u16: Uint16Array,
  i16: Int16Array,
  i32: Int32Array,
  f32: Float32Array,
  f64: Float64Array,
};

/** @returns {import("./schema.js").Page} */
function readPage() {
  const source = document.getElementById("data");
  const text = atob(source?.textContent ?? "");
  const block = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) block[i] = text.charCodeAt(i);
  return JSON.parse(new TextDecoder().decode(block.subarray(Number(source?.dataset.jsonAt))), (_, value) => {
    if (!value?.column) return value;
    const [type, offset, length] = value.column.split(" ");
    return new columnTypes[type](block.buffer, Number(offset), Number(length));
  });
}

export const page = readPage();
export const metricTree = new Hierarchy(page.metrics.parent);
export const callTree = new Hierarchy(page.paths.parent);
export const systemTree = new Hierarchy(page.system.parent);

/** @param {number} path */
export function pathName(path) {
  return page.regions.name[page.paths.region[path]];
}

/**
 * The source file and line, if known.
 * @param {number} path
 */
export function pathSource(path) {
  return page.regions.source[page.paths.region[path]];
}

/**
 * Such as "… › solve › MPI_Recv".
 * @param {number} path
 * @param {number} levels
 */
export function pathTrail(path, levels) {
  const lineage = callTree.lineage(path);
  return [...(lineage.length > levels ? ["…"] : []), ...lineage.slice(-levels).map(pathName)].join(" › ");
}

/**
 * @param {string} name
 * @returns {number} -1 if the report has no such metric
 */
export function metricNamed(name) {
  return page.metrics.name.indexOf(name);
}
