// What the kernel sends. The fields are those of drawing/marks.py and panels/widget/controls.py.

/** @typedef {ArrayLike<number> & Iterable<number> & {shape: number[]}} Numbers */
/** @typedef {[number, number]} Point */
/** @typedef {[number, string][]} Ticks */
/** @typedef {number | string | boolean | string[]} Value */
/** @typedef {Record<string, Value>} Changes */

/**
 * @typedef {Record<"kind" | "colour" | "edge" | "label" | "name" | "follows" | "shape", string>
 *   & Record<"alpha" | "width" | "head" | "dots" | "frame", number>
 *   & Record<"dashed" | "handle" | "bold" | "smooth" | "round", boolean>
 *   & Record<"x" | "y" | "to_x" | "to_y" | "values" | "ends" | "frames", Numbers>
 *   & {tips: string[], keys: string[], sets: Changes[], size: number | Numbers,
 *      text: string | string[], align: "left" | "center" | "right", box: number[], limits: Point,
 *      opacity: Numbers | null, joined: boolean | Numbers, length: number | null,
 *      pictures: Uint8Array<ArrayBuffer>[]}
 * } Mark It has the fields of its own kind only.
 */

/** @typedef {{label: string, limits: Point, ticks: Ticks, scale: string}} Axis */
/** @typedef {{name: string, cells: Numbers, words: string[], colour: string}} Reading */

/**
 * @typedef {Record<"title" | "title_colour" | "subtitle" | "pointer" | "view", string>
 *   & Record<"equal" | "frame" | "grid", boolean>
 *   & {marks: Mark[], x: Axis, y: Axis, colour_bar: Ticks | null, camera: Point | null,
 *      pan: Numbers | null, readings: Reading[], place: string[], centres: Numbers[]}
 * } Chart
 */

/**
 * @typedef {Record<"kind" | "key" | "name" | "hint" | "place" | "menu" | "colour", string>
 *   & {value: Value, stops: number[], texts: string[], live: boolean, parts: string[],
 *      options: (string | null)[]}
 * } Control
 */

/**
 * @typedef {Record<"key" | "name", string>
 *   & Record<"frames" | "steps" | "frames_per_step" | "steps_per_second", number>
 * } Playback
 */

/**
 * @typedef {Record<"title" | "caption" | "note" | "warning" | "error" | "complaint", string>
 *   & {charts: string[], rows: string[][], widths: number[], heights: number[], aspect: number,
 *      playback: Playback | null, controls: Control[], mainSlider: string,
 *      buttons: {name: string, hint: string}[], job: {name: string, progress: string} | null,
 *      drawers: string[], drawer: {name: string, text: string},
 *      model: string, answered: string, busy: boolean, stillWanted: boolean,
 *      saved?: boolean, camera?: string}
 * } Page All that is on show but the charts. Only a saved page has the last two.
 */

/** @typedef {[DataView, DataView]} Packed A chart's text and its arrays. */
/** @typedef {Partial<Page> & {values: Changes, parts: Record<string, string[]>}} Stored */

/**
 * @typedef {{set?: Changes, click?: [string, ...Point], press?: string, view?: object,
 *   drawer?: string}} Request To the kernel.
 * @typedef {{worked?: number, forget?: string[], key?: string, parts: Stored["parts"],
 *   fresh: string[], download?: string}} Message From the kernel.
 */

/** @typedef {{roles: Record<string, string>, shapes: Record<string, Point[]>, colourMap: number[]}} Look */

/**
 * Where a chart's units lie on the screen.
 * @typedef {object} Space
 * @property {(x: number, y: number) => Point} place
 * @property {(left: number, top: number) => Point | null} pick The inverse, or null outside.
 * @property {{left: number, top: number, width: number, height: number}} box
 * @property {number} unit Screen pixels in one pixel of a mark's size.
 * @property {boolean} [isPassing] In a drag, where marks need not answer the pointer.
 */

/**
 * The part of anywidget's model that is used, and of JupyterLab's kernel.
 * @typedef {object} Model
 * @property {(name: string) => any} get
 * @property {(event: string, listener: (...details: any[]) => void) => void} on
 * @property {(content: object) => void} send
 * @property {{kernel?: Kernel | null, get_model: (id: string) => Promise<{comm_live: boolean}>}} [widget_manager]
 * @typedef {{id: string, statusChanged?: {connect: (listener: (kernel: Kernel, status: string) => void) => void}}} Kernel
 */

export {};
