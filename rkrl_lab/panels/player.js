const STILLNESS_MS = 200;
const FRAMES_PER_SECOND = 50;

function initialize({ model }) {
  let timer;
  const ask = () => model.send({ wanted: model.get("wanted") });
  const askWhenStill = () => {
    clearTimeout(timer);
    timer = setTimeout(ask, STILLNESS_MS);
  };
  model.on("change:wanted", askWhenStill);
  // The kernel scores in short turns, so that a drag can cut in.
  model.on("msg:custom", (reply) => reply.unfinished === model.get("wanted") && ask());
  askWhenStill();
  return () => clearTimeout(timer);
}

function paint(canvas, side, frame) {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const [left, right, bottom, top] = side.window;
  const scale = Math.min(width / (right - left), height / (top - bottom));
  const pen = canvas.getContext("2d");
  const line = (points, lineWidth, strokeStyle, round = true) => {
    Object.assign(pen, { lineWidth, strokeStyle, lineCap: round ? "round" : "butt" });
    pen.beginPath();
    // The nudge keeps a line of no length visible, as a dot.
    points.forEach(([x, y], i) => pen.lineTo(x + (i ? 1e-4 : 0), y));
    pen.stroke();
  };
  const stroke = (shape, ends) =>
    line([ends.slice(0, 2), ends.slice(2)], shape.width, shape.colour, shape.round);

  pen.reset();
  pen.setTransform(scale, 0, 0, -scale, width / 2, height / 2);
  pen.translate(-(left + right) / 2, -(bottom + top) / 2);
  pen.rect(left, bottom, right - left, top - bottom);
  pen.clip();
  Object.assign(pen, { fillStyle: "#f1f3f5", lineJoin: "round" });
  pen.fill();
  side.fixed.forEach((shape) => stroke(shape, shape.ends));
  if (side.trail) {
    const thin = (1.4 * devicePixelRatio) / scale;
    const from = frame >= side.trail.length - 1 ? 0 : Math.max(0, frame - 40);
    line(side.trail, thin, "#00000038");
    line(side.trail.slice(from, frame + 1), thin, "#000000a0");
  }
  side.moving.forEach((shape) => stroke(shape, shape.ends[frame] ?? shape.ends.at(-1)));
}

function render({ model, el }) {
  el.classList.add("rkrl-player");
  el.innerHTML = `
    <div class="sides">${"<figure><b>Scoring…</b><canvas></canvas><small></small></figure>".repeat(2)}</div>
    <div class="transport">
      <button>Play</button><input type="range" value="0" max="0" aria-label="Time"><small></small>
    </div>`;
  const figures = el.querySelectorAll("figure");
  const [button, scrubber, note] = el.querySelector(".transport").children;
  let runs, request, position = 0;
  let autoplay = !matchMedia("(prefers-reduced-motion: reduce)").matches;

  const draw = () => {
    const frame = Math.floor(position);
    const step = Math.floor(frame / runs?.framesPerStep);
    scrubber.value = frame;
    runs?.sides.forEach((side, i) => {
      paint(figures[i].querySelector("canvas"), side, frame);
      figures[i].lastChild.textContent =
        step < side.steps ? `step ${step}` : `ended at step ${side.steps}`;
    });
  };
  const pause = () => {
    cancelAnimationFrame(request);
    button.textContent = "Play";
  };
  const play = () => {
    pause();
    button.textContent = "Pause";
    if (position >= scrubber.max) position = 0;
    let before;
    const tick = (now) => {
      position += ((now - (before ?? now)) / 1000) * FRAMES_PER_SECOND;
      position = Math.min(position, scrubber.max);
      before = now;
      draw();
      if (position < scrubber.max) request = requestAnimationFrame(tick);
      else pause();
    };
    request = requestAnimationFrame(tick);
  };
  const dim = () => {
    const stale = runs?.number !== model.get("wanted");
    el.classList.toggle("stale", stale);
    if (stale) pause();
  };
  const load = () => {
    runs = JSON.parse(model.get("runs"));
    dim();
    if (!runs) return;
    runs.sides.forEach((side, i) => (figures[i].firstChild.textContent = side.score));
    note.textContent = `mean and 95% interval of ${runs.episodes} episodes`;
    scrubber.max = Math.max(...runs.sides.map((side) => side.steps)) * runs.framesPerStep;
    position = 0;
    draw();
    if (autoplay) play();
  };

  button.onclick = () => {
    autoplay = button.textContent === "Play";
    autoplay ? play() : pause();
  };
  scrubber.oninput = () => {
    pause();
    position = Number(scrubber.value);
    draw();
  };
  const resizes = new ResizeObserver(draw);
  resizes.observe(el);
  model.on("change:wanted", dim);
  model.on("change:runs", load);
  load();
  return () => {
    pause();
    resizes.disconnect();
  };
}

export default { initialize, render };
