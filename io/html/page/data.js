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

/**
 * @param {string} digits
 * @returns {Uint8Array<ArrayBuffer>}
 */
function decodeBase64(digits) {
  if ("fromBase64" in Uint8Array && Uint8Array.fromBase64 instanceof Function) return Uint8Array.fromBase64(digits);
  const text = atob(digits);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return bytes;
}

/** @returns {import("./schema.js").Page} */
function readPage() {
  const source = document.getElementById("data");
  const block = decodeBase64(source?.textContent ?? "");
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
 * For each path of a list, such as " in solve": the nearest caller that tells it from the others of its name there.
 * Empty for one that has no namesake.
 * @param {number[]} paths
 */
export function callerNames(paths) {
  const trails = paths.map((path) => callTree.lineage(path).reverse().map(pathName));
  return trails.map((trail, i) => {
    const levels = trails.map((other, j) =>
      paths[i] === paths[j] ? 0 : trail.findIndex((name, up) => name !== other[up]),
    );
    const callers = [...new Set(levels)].filter((level) => level > 0).sort((a, b) => a - b);
    return callers.map((level) => ` in ${trail[level]}`).join("");
  });
}

/** The findings and then the minor ones, as links number them. */
export function allFindings() {
  return [...page.assessment.findings, ...page.assessment.minorFindings];
}

/**
 * @param {string} name
 * @returns {number} -1 if the report has no such metric
 */
export function metricNamed(name) {
  return page.metrics.name.indexOf(name);
}
