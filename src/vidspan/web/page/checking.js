// How the list of results changes while the verifier checks them.

export const keyOf = (moment) => `${moment.video.id}-${moment.start}-${moment.end}${moment.region ? `-${moment.region}` : ""}`;

/** Returns the rows after one step of a search's stream.
 * Until the last step, rows are only marked. Then those below the open one are sorted and thinned. */
export function afterStep(rows, { moments, unchecked }, openKey) {
  const latest = new Map(moments.map((moment) => [keyOf(moment), moment]));
  const fixed = unchecked ? rows : rows.slice(0, rows.findIndex((row) => keyOf(row) === openKey) + 1);
  const marked = fixed.map((row) => latest.get(keyOf(row)) ?? { ...row, isRefused: true });
  const placed = new Set(fixed.map(keyOf));
  return [...marked, ...moments.filter((moment) => !placed.has(keyOf(moment)))];
}
