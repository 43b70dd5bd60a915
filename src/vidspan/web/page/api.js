// The HTTP API. /openapi.json describes it.

const UNREACHABLE = "The server cannot be reached. Check that `vidspan serve` is still running.";

/** Leaves out empty values, and repeats the name for each of a list. */
export function encode(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, values]) => [values].flat().map((value) => [name, value]));
  return String(new URLSearchParams(pairs.filter(([, value]) => (value ?? "") !== "")));
}

export const url = (path, parameters = {}) => `api/${path}?${encode(parameters)}`.replace(/\?$/, "");

export async function request(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.ok) return response;
  throw problemIn(await response.text(), response.status);
}

function problemIn(text, status) {
  try {
    return Object.assign(new Error(JSON.parse(text).detail), { status });
  } catch {
    return new Error(`The server failed (${status}). Its log says why.`);
  }
}

export const get = async (path, parameters) => (await request(url(path, parameters))).json();

export async function send(method, path, body, parameters) {
  const json = { headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await request(url(path, parameters), { method, ...(body instanceof Blob ? { body } : json) });
  return response.status === 204 ? null : response.json();
}

/** Uploads a video with XMLHttpRequest, because fetch reports no upload progress. */
export function upload(file, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const sending = new XMLHttpRequest();
    sending.open("POST", url("videos", { name: file.name }));
    sending.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    sending.onerror = () => reject(new Error(UNREACHABLE));
    sending.onabort = () => reject(signal.reason);
    sending.onload = () =>
      sending.status < 300 ? resolve(JSON.parse(sending.response)) : reject(problemIn(sending.response, sending.status));
    signal.onabort = () => sending.abort();
    sending.send(file);
  });
}

export const framesUrl = (id, start, end, count = 1, height = 140) => url(`videos/${id}/frames`, { start, end, count, height });

/** Returns a function that is like `get`, but never settles once a later call has been made. */
export function latestOnly() {
  let turn = 0;
  return (path, parameters) => {
    const mine = ++turn;
    const ifLatest = (settle) => (value) => mine === turn && settle(value);
    return new Promise((resolve, reject) => get(path, parameters).then(ifLatest(resolve), ifLatest(reject)));
  };
}

/** Yields each value of a response in JSON or JSON Lines as it arrives. It ends early if `signal` aborts. */
export async function* getLines(path, parameters, signal) {
  try {
    const response = await request(url(path, parameters), { signal });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let rest = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const lines = (rest + chunk.value).split("\n");
      rest = lines.pop();
      for (const line of lines) if (!signal.aborted) yield JSON.parse(line);
    }
    if (rest && !signal.aborted) yield JSON.parse(rest);
  } catch (error) {
    if (!signal.aborted) throw error instanceof TypeError ? new Error(UNREACHABLE) : error;
  }
}
