// The HTTP API. /openapi.json describes it.

const UNREACHABLE = "The server cannot be reached. Check that `vidspan serve` is still running.";

export function url(path, parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => (value ?? "") !== "");
  return `api/${path}${given.length ? "?" : ""}${new URLSearchParams(given)}`;
}

export async function request(address, options) {
  const response = await fetch(address, options).catch(() => {
    throw new Error(UNREACHABLE);
  });
  if (response.ok) return response;
  throw new Error(problemIn(await response.text(), response.status));
}

function problemIn(text, status) {
  try {
    return JSON.parse(text).detail;
  } catch {
    return `The server failed (${status}). Its log says why.`;
  }
}

export const get = async (path, parameters) => (await request(url(path, parameters))).json();

export function post(path, body) {
  if (body instanceof Blob) return request(url(path), { method: "POST", body });
  const headers = { "Content-Type": "application/json" };
  return request(url(path), { method: "POST", headers, body: JSON.stringify(body) });
}

/** Uploads a video with XMLHttpRequest, because fetch reports no upload progress. */
export function upload(file, onProgress) {
  return new Promise((resolve, reject) => {
    const sending = new XMLHttpRequest();
    sending.open("POST", url("videos", { name: file.name }));
    sending.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    sending.onerror = () => reject(new Error(UNREACHABLE));
    sending.onload = () =>
      sending.status < 300 ? resolve() : reject(new Error(problemIn(sending.response, sending.status)));
    sending.send(file);
  });
}

export const framesUrl = (video, start, end, count = 1, height = 140) =>
  url(`videos/${video.id}/frames`, { start, end, count, height });
