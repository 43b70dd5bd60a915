// Changes to labels and selects are sent one at a time, in the order in which they were asked for.

/** @type {Promise<unknown>} */
let last = Promise.resolve();
let pending = 0;

/**
 * @template T
 * @param {() => Promise<T>} write
 */
export function inTurn(write) {
  pending += 1;
  const done = last.then(write).finally(() => (pending -= 1));
  last = done.catch(() => {}); // its caller reports it
  return done;
}

export const isWriting = () => pending > 0;
