// Keeps what the page says of freshness true while it stays open.
import {h} from './dom.js';

const parts = new WeakMap();

/** An element that is drawn from the latest status, which is null while Annals does not answer. */
export function live(selector, draw) {
  const element = h(selector, {'data-live': ''});
  parts.set(element, draw);
  return element;
}

/** What has not changed is left alone, so that a screen reader does not read it out again. */
export function show(latest) {
  const focused = document.activeElement?.id;
  for (const element of document.querySelectorAll('[data-live]')) {
    const drawn = h('div', {}, parts.get(element)(latest));
    if (drawn.textContent !== element.textContent) {
      element.replaceChildren(...drawn.childNodes);
    }
  }
  if (focused && document.activeElement === document.body) {
    document.getElementById(focused)?.focus({preventScroll: true});
  }
}
