// A saved panel is a page of its own in a frame. Give it its height, and this page's theme.

const frames = [...document.querySelectorAll("iframe.live")];

/** @param {HTMLIFrameElement} frame */
function passTheme(frame) {
  const root = frame.contentDocument?.documentElement;
  const theme = document.body.dataset.theme;
  if (theme === "auto") root?.removeAttribute("data-theme");
  else root?.setAttribute("data-theme", theme);
}

/** @param {HTMLIFrameElement} frame */
function adopt(frame) {
  const page = frame.contentDocument;
  if (!page?.body || page.URL === "about:blank") return;
  passTheme(frame);
  new frame.contentWindow.ResizeObserver(() => {
    if (page.fullscreenElement || !page.querySelector("[data-chart]")) return;
    frame.style.height = `${Math.ceil(page.documentElement.getBoundingClientRect().height)}px`;
  }).observe(page.documentElement);
  for (const story of document.querySelectorAll(".stories a")) {
    story.setAttribute("aria-current", story.href === page.URL);
  }
}

for (const frame of frames) {
  frame.addEventListener("load", () => adopt(frame));
  adopt(frame); // it may have loaded before this script
}
new MutationObserver(() => frames.forEach(passTheme)).observe(document.body, {
  attributeFilter: ["data-theme"],
});
