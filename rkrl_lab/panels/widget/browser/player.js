// The clock of the moving marks, with its Play button and its slider.

import { html, setText } from "./dom.js";

/** @import { Playback } from "./types.js" */

const LONGEST_TICK_SECONDS = 0.25; // so that it does not jump ahead after the tab was hidden

export class Player {
  /** @type {Playback | null} The last one that was given. */
  playback = null;
  position = 0; // in frames, with a fraction
  animationRequest = 0; // 0 while it is paused
  wantsToPlay = !matchMedia("(prefers-reduced-motion: reduce)").matches;
  isStale = false;

  button = html("button", {}, "Play");
  slider = html("input", { type: "range", value: 0, max: 0, "aria-label": "Time" });
  label = html("span");
  element = html("div", { class: "rk-player", hidden: "" }, this.button, this.slider, this.label);

  /** @param {(frame: number) => void} showFrame */
  constructor(showFrame) {
    this.showFrame = showFrame;
    this.button.onclick = () => {
      this.wantsToPlay = !this.isPlaying;
      if (this.wantsToPlay && this.isAtEnd) this.position = 0;
      if (this.wantsToPlay) this.play();
      else this.pause();
    };
    this.slider.oninput = () => {
      this.wantsToPlay = false;
      this.pause();
      this.position = this.slider.valueAsNumber;
      this.show();
    };
  }

  get isPlaying() {
    return this.animationRequest !== 0;
  }

  get isAtEnd() {
    return this.position >= (this.playback?.frames ?? 0);
  }

  /** The frame at which the user has paused, or null. */
  get pausedFrame() {
    return this.isPlaying || this.isAtEnd || this.isStale ? null : Math.floor(this.position);
  }

  /**
   * @param {Playback | null} playback Null if there is none, or while it is being worked out.
   * @param {boolean} isVisible
   */
  update(playback, isVisible) {
    this.isStale = playback === null;
    this.element.hidden = !isVisible;
    this.element.classList.toggle("rk-stale", this.isStale);
    if (!playback) {
      this.pause();
      return;
    }

    // An episode that has ended stays at its end when a slider changes its length. So a drag shows
    // how the whole path changes. A film that is still being made plays on instead.
    const isNewEpisode = playback.key !== this.playback?.key;
    const isWaitingForFilm = this.wantsToPlay && this.playback?.is_unfinished;
    const hasEnded = this.isAtEnd && !isWaitingForFilm;
    if (isNewEpisode) this.position = this.wantsToPlay ? 0 : playback.frames;
    else if (hasEnded) this.position = playback.frames;
    this.playback = playback;
    this.position = Math.min(this.position, playback.frames);
    this.slider.max = String(playback.frames);
    this.show();
    if (this.wantsToPlay && !this.isPlaying && !this.isAtEnd) this.play();
  }

  show() {
    if (!this.playback) return;
    const { name, frames, steps, frames_per_step } = this.playback;
    const frame = Math.floor(this.position);
    const step = Math.min(steps, Math.floor(frame / frames_per_step));
    this.slider.value = String(frame);
    this.slider.style.setProperty("--filled", `${(100 * frame) / frames}%`);
    setText(this.label, `${name}, step ${step}`);
    this.showFrame(frame);
  }

  play() {
    this.pause();
    setText(this.button, "Pause");
    let lastTime = performance.now();
    const tick = () => {
      if (!this.playback) return;
      const { frames, frames_per_step, steps_per_second } = this.playback;
      const now = performance.now();
      const seconds = Math.min(LONGEST_TICK_SECONDS, (now - lastTime) / 1000);
      lastTime = now;
      this.position = Math.min(
        frames,
        this.position + seconds * steps_per_second * frames_per_step,
      );
      this.show();
      if (this.isAtEnd) this.pause();
      else this.animationRequest = requestAnimationFrame(tick);
    };
    this.animationRequest = requestAnimationFrame(tick);
  }

  pause() {
    cancelAnimationFrame(this.animationRequest);
    this.animationRequest = 0;
    setText(this.button, "Play");
  }
}
