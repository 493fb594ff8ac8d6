const urlOf = (bytes, type) => URL.createObjectURL(new Blob([bytes], { type }));

function initialize({ model }) {
  model.on("msg:custom", (message, buffers) => {
    const link = Object.assign(document.createElement("a"), {
      href: urlOf(buffers[0], "image/png"),
      download: message.download,
    });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  });
}

function render({ model, el }) {
  el.classList.add("rkrl-picture");
  el.innerHTML = '<img draggable="false"><span role="status">Working…</span>';
  const image = el.querySelector("img");
  const show = () => {
    URL.revokeObjectURL(image.src);
    image.src = urlOf(model.get("jpeg"), "image/jpeg");
  };
  const mark = () => (el.dataset.status = model.get("status"));
  image.alt = model.get("caption");
  image.onclick = (event) =>
    model.send({ x: event.offsetX / image.clientWidth, y: event.offsetY / image.clientHeight });
  model.on("change:jpeg", show);
  model.on("change:status", mark);
  show();
  mark();
  return () => URL.revokeObjectURL(image.src);
}

export default { initialize, render };
