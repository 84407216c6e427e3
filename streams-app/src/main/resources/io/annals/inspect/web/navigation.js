// Moving between addresses: where the reader was in each, and what has the focus afterwards.

history.scrollRestoration = 'manual';

/** The scroll position and the followed link of each entry in the browser's history. */
const places = new Map();
let entry;
let followed;

addEventListener('click', event => followed = event.target.closest('a')?.getAttribute('href'));

/** With replace, the address takes the place of this one in the browser's history. */
export function go(address, {replace = false} = {}) {
  if (replace) {
    history.replaceState(history.state, '', address);
  }
  if (location.hash === address) {
    reload();
  } else {
    location.hash = address;
  }
}

export const reload = () => dispatchEvent(new HashChangeEvent('hashchange'));

/** Called when the address may have changed. Returns what puts the reader in the right place once the view is drawn. */
export function arrive() {
  places.set(entry, {top: scrollY, followed});
  followed = undefined;
  if (!history.state) {
    history.replaceState(`${Date.now()} ${places.size}`, '');
  }
  entry = history.state;
  const place = places.get(entry);
  return (main, focusedId) => {
    const kept = focusedId && document.getElementById(focusedId);
    const link = [...main.querySelectorAll('a')].find(each => each.getAttribute('href') === place?.followed);
    const sought = !place && main.querySelector('[data-sought]');
    const isPaging = kept && kept.closest('.pager');
    (link || sought || kept || main.querySelector('h1'))?.focus({preventScroll: true});
    if (sought) {
      sought.closest('li').scrollIntoView({block: 'nearest'});
    } else if (place || !kept || isPaging) {
      scrollTo(0, place?.top ?? 0);
    }
  };
}
