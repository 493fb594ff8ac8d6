// The clock of the moving marks, with its button and scrubber.

import { html, write } from "./dom.js";
/** @import { Playback } from "./types.js" */

export class Player {
  /** @type {Playback | null} */ playback = null;
  position = 0;
  request = 0;
  wantsToPlay = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  button = html("button", {}, "Play");
  scrubber = html("input", { type: "range", value: 0, max: 0, "aria-label": "Time" });
  words = html("span");
  element = html("div", { class: "rk-player", hidden: "" }, this.button, this.scrubber, this.words);

  /** @param {(frame: number) => void} showFrame */
  constructor(showFrame) {
    this.showFrame = showFrame;
    this.button.onclick = () => {
      this.wantsToPlay = !this.request;
      if (this.wantsToPlay && this.position >= Number(this.scrubber.max)) this.position = 0;
      this.wantsToPlay ? this.play() : this.pause();
    };
    this.scrubber.oninput = () => {
      this.pause();
      this.position = Number(this.scrubber.value);
      this.show();
    };
  }

  /** @param {Playback | null} playback Null while the rollouts are out of date. */
  update(playback) {
    const stale = this.element.classList.contains("rk-stale");
    this.element.classList.toggle("rk-stale", !playback);
    if (!playback) return this.pause();
    const fresh = playback.key !== this.playback?.key;
    const longer = playback.frames !== this.playback?.frames;
    this.playback = playback;
    this.element.hidden = false;
    this.scrubber.max = String(playback.frames);
    if (fresh) this.position = 0;
    this.show();
    if (this.wantsToPlay && (fresh || longer || stale)) this.play();
  }

  /** The frame at which the user stopped it, or null. */
  pausedFrame() {
    const isPaused = this.playback && !this.request && this.position < this.playback.frames;
    return isPaused ? Math.floor(this.position) : null;
  }

  show() {
    if (!this.playback) return;
    const frame = Math.floor(this.position);
    this.scrubber.value = String(frame);
    this.scrubber.style.setProperty("--filled", `${(100 * frame) / Number(this.scrubber.max)}%`);
    const step = Math.min(this.playback.steps, Math.floor(frame / this.playback.frames_per_step));
    write(this.words, `${this.playback.name}, step ${step}`);
    this.showFrame(frame);
  }

  play() {
    this.pause();
    write(this.button, "Pause");
    let before = performance.now();
    const tick = () => {
      const [now, end] = [performance.now(), Number(this.scrubber.max)];
      const { frames_per_step = 0, steps_per_second = 0 } = this.playback ?? {};
      const seconds = Math.min(0.25, (now - before) / 1000);
      this.position = Math.min(end, this.position + seconds * frames_per_step * steps_per_second);
      before = now;
      this.show();
      if (this.position < end) this.request = requestAnimationFrame(tick);
      else this.pause();
    };
    this.request = requestAnimationFrame(tick);
  }

  pause() {
    cancelAnimationFrame(this.request);
    this.request = 0;
    write(this.button, "Play");
  }
}
