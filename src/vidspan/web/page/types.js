// The shapes of what the API sends, as far as the page reads them. /openapi.json has them in full.

/**
 * @typedef {{ start: number, end: number }} Span
 * @typedef {"start" | "end"} Side
 * @typedef {"accept" | "reject" | "absent" | "complete"} Verdict
 * @typedef {Record<string, string | number | boolean | string[] | null | undefined>} Parameters
 * @typedef {[text: string, action: () => unknown]} Offer
 */

/**
 * @typedef {{ id: string, copy_id?: string, title: string, available?: boolean }} VideoRef
 * @typedef {VideoRef & {
 *   folder: string, duration: number, has_speech: boolean, is_partial: boolean
 * }} Video
 * @typedef {Video & {
 *   width: number, height: number, frame_rate: number, origin: number, playable: boolean
 * }} VideoDetails
 */

/**
 * A result, a shot or a track. The page adds the last three fields.
 * @typedef {Span & { video: Video, outline: number[][] }} Part
 * @typedef {Part & {
 *   parts: Part[], score: number, peak: number, verified: boolean, accepted: boolean,
 *   matched: string[],
 *   said: string | null, written: string | null, recorded: string | null, camera: string | null,
 *   copies: string[], region: number[] | null, kind?: string | null,
 *   key: string, query: string, isRefused?: boolean
 * }} Moment
 * @typedef {{
 *   moments: Moment[], more: boolean, notes: string[], causes: string[], unchecked: number
 * }} Answer
 */

/**
 * What can be exported or added to the selects.
 * @typedef {Span & {
 *   video: VideoRef, query?: string | null, score?: number | null, said?: string | null,
 *   written?: string | null, parts?: (Span & { video: VideoRef })[],
 *   peak?: number, verified?: boolean, accepted?: boolean, matched?: string[],
 *   region?: number[] | null, copies?: string[]
 * }} Chosen
 * @typedef {Span & { id: string, video: VideoRef, query: string, verdict: Verdict }} Label
 * @typedef {Chosen & { id: string }} Select
 * @typedef {{ id: string, name: string, revision: number, moments: Select[] }} Collection
 */

/**
 * A moment as the address has it. `item` is the card that it came from, and `label` its label.
 * @typedef {Span & { video: string, sentence?: string | null, item?: string, label?: string,
 *   browse?: string }} Opening
 */

/**
 * A notice of this tab's has its own `cancel` and `dismiss`.
 * @typedef {{ label: string, progress: number | null }} Task
 * @typedef {{
 *   id: string, title: string, status: string, tasks: Task[], warnings: string[], kind?: string,
 *   cancelling?: boolean, error?: string | null, summary?: string | null, file?: string | null,
 *   model?: string | null, is_offered?: boolean,
 *   comparison?: Record<string, Record<string, { mean: number }>>,
 *   cancel?: () => unknown, dismiss?: () => unknown
 * }} Job
 * @typedef {{
 *   videos: number, has_speech: boolean, has_verifier: boolean, upload_limit: number,
 *   models: string[], folders: { id: string, path: string, videos: number }[]
 * }} Library
 */

export {};
