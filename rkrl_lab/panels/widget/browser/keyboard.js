// Keeping the keys inside the panel. Otherwise the notebook would read "x" as "cut this cell".

/**
 * @param {HTMLElement} panel
 * @param {() => (() => void) | null} escapeAction Returns what Escape would now undo, if anything.
 * @param {AbortSignal} signal Stops the listening.
 */
export function keepKeysInPanel(panel, escapeAction, signal) {
  /**
   * The notebook keeps its shortcuts, such as Ctrl+S and Shift+Enter.
   * @param {KeyboardEvent} event
   */
  const isForPanel = ({ key, ctrlKey, metaKey, shiftKey }) => {
    if (key === "Escape") return escapeAction() !== null;
    const runsCell = shiftKey && key === "Enter";
    return !ctrlKey && !metaKey && !runsCell;
  };

  // JupyterLab hears a key after the panel does, so it is enough to stop it here.
  panel.addEventListener("keydown", (event) => {
    if (!isForPanel(event)) return;
    event.stopPropagation();
    if (event.key === "Escape") escapeAction()?.();
  });

  // Notebook 7 hears it before the panel does, but it heeds a flag on the focused element.
  /** @param {KeyboardEvent} event */
  const setFlag = (event) => {
    if (event.target instanceof Element && panel.contains(event.target)) {
      event.target.toggleAttribute("data-lm-suppress-shortcuts", isForPanel(event));
    }
  };
  window.addEventListener("keydown", setFlag, { capture: true, signal });

  // A click does not give the focus to a chart, nor in Safari to a button.
  panel.addEventListener("pointerup", () => {
    if (!panel.contains(document.activeElement)) panel.focus({ preventScroll: true });
  });
}
