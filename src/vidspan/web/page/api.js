// The HTTP API. /openapi.json describes it.

/** @import { Parameters } from "./types.js" */

const UNREACHABLE = "The server cannot be reached. Check that `vidspan serve` is still running.";

export class Problem extends Error {
  /**
   * @param {string} body
   * @param {number} status
   */
  constructor(body, status) {
    try {
      body = JSON.parse(body).detail;
    } catch {
      body = `The server failed (${status}). Its log says why.`;
    }
    super(body);
    this.status = status;
  }
}

/** @param {unknown} error */
export const isNotFound = (error) => error instanceof Problem && error.status === 404;

/**
 * Leaves out empty values, and repeats the name for each of a list.
 * @param {Parameters} parameters
 */
export function encode(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) =>
    [values].flat().map((value) => [name, String(value ?? "")]),
  );
  return String(new URLSearchParams(pairs.filter(([, value]) => value !== "")));
}

/**
 * @param {string} path
 * @param {Parameters} [parameters]
 */
export const url = (path, parameters = {}) =>
  `api/${path}?${encode(parameters)}`.replace(/\?$/, "");

/**
 * @param {string} address
 * @param {RequestInit} [options]
 */
export async function request(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.ok) return response;
  throw new Problem(await response.text(), response.status);
}

/**
 * @param {string} path
 * @param {Parameters} [parameters]
 */
export const get = async (path, parameters) => (await request(url(path, parameters))).json();

/**
 * @param {string} method
 * @param {string} path
 * @param {object} [body]
 * @param {Parameters} [parameters]
 */
export async function send(method, path, body, parameters) {
  const json = { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const content = body instanceof Blob ? { body } : json;
  const response = await request(url(path, parameters), { method, ...content });
  return response.status === 204 ? null : response.json();
}

/**
 * Uploads a video with XMLHttpRequest, because fetch reports no upload progress.
 * @param {File} file
 * @param {(share: number) => void} onProgress
 * @param {AbortSignal} signal
 * @returns {Promise<{ name: string, duplicate: boolean, damage: string | null }>}
 */
export function upload(file, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const sending = new XMLHttpRequest();
    sending.open("POST", url("videos", { name: file.name }));
    sending.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    sending.onerror = () => reject(new Error(UNREACHABLE));
    sending.onabort = () => reject(signal.reason);
    sending.onload = () => {
      if (sending.status < 300) resolve(JSON.parse(sending.response));
      else reject(new Problem(sending.response, sending.status));
    };
    signal.onabort = () => sending.abort();
    sending.send(file);
  });
}

/**
 * @param {string} id
 * @param {number | string} start
 * @param {number | string} end
 */
export const framesUrl = (id, start, end, count = 1, height = 140) =>
  url(`videos/${id}/frames`, { start, end, count, height });

/**
 * Returns a function that is like `get`, but never settles once a later call has been made.
 * @returns {typeof get}
 */
export function latestOnly() {
  let turn = 0;
  return (path, parameters) => {
    const mine = ++turn;
    return new Promise((resolve, reject) => {
      get(path, parameters).then(
        (value) => mine === turn && resolve(value),
        (error) => mine === turn && reject(error),
      );
    });
  };
}

/**
 * Yields each value of a response in JSON Lines as it arrives. It ends early if `signal` aborts.
 * @param {string} path
 * @param {Parameters} parameters
 * @param {AbortSignal} signal
 */
export async function* getLines(path, parameters, signal) {
  try {
    const response = await request(url(path, parameters), { signal });
    if (!response.body) return;
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const lines = (rest + chunk.value).split("\n");
      rest = lines.pop() ?? "";
      for (const line of lines) if (!signal.aborted) yield JSON.parse(line);
    }
    if (rest && !signal.aborted) yield JSON.parse(rest);
  } catch (error) {
    if (!signal.aborted) throw error instanceof TypeError ? new Error(UNREACHABLE) : error;
  }
}
