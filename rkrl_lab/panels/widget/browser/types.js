// What the kernel sends. The fields are those of drawing/marks.py and panels/widget/controls.py.

/** @typedef {ArrayLike<number> & Iterable<number> & {shape: number[]}} Numbers */
/** @typedef {[number, number]} Point */
/** @typedef {[number, string][]} Ticks */
/** @typedef {number | string | boolean | string[]} Value */
/** @typedef {Record<string, Value>} Changes */

/**
 * A mark has the fields of its own kind only.
 * @typedef {object} Mark
 * @property {string} kind
 * @property {string} colour
 * @property {string} edge
 * @property {number} alpha
 * @property {string} label
 * @property {string} name
 * @property {Numbers} x
 * @property {Numbers} y
 * @property {Numbers} to_x
 * @property {Numbers} to_y
 * @property {string[]} tips
 * @property {string[]} keys
 * @property {Changes[]} sets
 * @property {number} width
 * @property {number} head
 * @property {number} dots
 * @property {boolean} dashed
 * @property {string} follows
 * @property {string} shape
 * @property {number | Numbers} size
 * @property {boolean} handle
 * @property {string | string[]} text
 * @property {"left" | "center" | "right"} align
 * @property {boolean} bold
 * @property {Numbers} values
 * @property {number[]} box
 * @property {Point} limits
 * @property {Numbers | null} opacity
 * @property {boolean} smooth
 * @property {Numbers} ends
 * @property {boolean} round
 * @property {boolean | Numbers} joined
 * @property {number | null} length
 * @property {number} frame
 * @property {Uint8Array<ArrayBuffer>[]} pictures
 * @property {Numbers} frames
 */

/** @typedef {{label: string, limits: Point, ticks: Ticks, scale: string}} Axis */
/** @typedef {{name: string, cells: Numbers, words: string[], colour: string}} Reading */

/**
 * @typedef {object} Chart
 * @property {Mark[]} marks
 * @property {Axis} x
 * @property {Axis} y
 * @property {string} title
 * @property {string} title_colour
 * @property {string} subtitle
 * @property {boolean} equal
 * @property {boolean} frame
 * @property {boolean} grid
 * @property {Ticks | null} colour_bar
 * @property {Point | null} camera
 * @property {Numbers | null} pan
 * @property {string} pointer
 * @property {string} view
 * @property {Reading[]} readings
 * @property {string[]} place
 * @property {Numbers[]} centres
 */

/**
 * @typedef {object} Control
 * @property {string} kind
 * @property {string} key
 * @property {string} name
 * @property {string} hint
 * @property {string} place
 * @property {Value} value
 * @property {number[]} stops
 * @property {string[]} texts
 * @property {boolean} live
 * @property {string} menu
 * @property {(string | null)[]} options In a saved page, null for one that it lacks.
 * @property {string[]} parts
 */

/**
 * @typedef {object} Playback
 * @property {string} key
 * @property {string} name
 * @property {number} frames
 * @property {number} steps
 * @property {number} frames_per_step
 * @property {number} steps_per_second
 */

/**
 * All that is on show but the charts.
 * @typedef {object} Page
 * @property {string} title
 * @property {string[]} charts
 * @property {string[][]} rows
 * @property {number[]} widths
 * @property {number[]} heights
 * @property {number} aspect
 * @property {string} caption
 * @property {string} note
 * @property {string} warning
 * @property {string} error
 * @property {string} complaint
 * @property {Playback | null} playback
 * @property {Control[]} controls
 * @property {{name: string, hint: string}[]} buttons
 * @property {string[]} drawers
 * @property {{name: string, text: string}} drawer
 * @property {string} answered
 * @property {boolean} busy
 * @property {{name: string, progress: string} | null} job
 * @property {boolean} stillWanted
 * @property {string} mainSlider
 * @property {string} model
 * @property {boolean} [saved]
 * @property {string} [camera] In a saved page, where no kernel keeps it.
 */

/** @typedef {[DataView, DataView]} Packed A chart's text and its arrays. */
/** @typedef {Partial<Page> & {values: Changes, parts: Record<string, string[]>}} Stored */

/**
 * @typedef {object} Request
 * @property {Changes} [set]
 * @property {[string, number, number]} [click]
 * @property {string} [press]
 * @property {object} [view]
 * @property {string} [drawer]
 */

/**
 * From the kernel, with some of these fields.
 * @typedef {object} Message
 * @property {number} [worked]
 * @property {string[]} [forget]
 * @property {string} [key]
 * @property {Stored["parts"]} parts
 * @property {string[]} fresh
 * @property {string} [download]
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
 * The part of anywidget's model that is used.
 * @typedef {object} Model
 * @property {(name: string) => any} get
 * @property {(event: string, listener: (...details: any[]) => void) => void} on
 * @property {(content: object) => void} send
 * @property {{kernel?: Kernel | null, get_model: (id: string) => Promise<{comm_live: boolean}>}} [widget_manager]
 */

/**
 * @typedef {object} Kernel
 * @property {string} id
 * @property {{connect: (listener: (kernel: Kernel, status: string) => void) => void}} [statusChanged]
 */

export {};
