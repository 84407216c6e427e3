// Moving through the pages of a listing.
import {ask, link} from './api.js';
import {count, h, notice} from './dom.js';

/** Splits a view's parameters into those that say which page it is, and the rest. */
export const split = ({after, before, page, ...question}) => ({place: {after, before, page}, question});

export const isFirst = place => Object.values(place).every(value => value === undefined);

/** For a page with nothing on it, that is not the first. */
export const pastTheEnd = (history, view, question) =>
  notice('plain', 'This page is past the last one. ', h('a', {href: link(history, view, question)}, 'Go to the first page'));

/**
 * answer: the page, with so many items. counted: the parameters that the route counts by.
 * The count comes later, since it may have to read the whole table.
 */
export function pager(history, view, question, {answer: {previous, next}, items, noun, counted, names = ['First', 'Previous', 'Next', 'Last'], linkTo}) {
  if (items === 0) {
    return null;
  }
  const position = h('span.quiet', {role: 'status'}, count(items, noun));
  if (previous !== null || next !== null) {
    position.append(' on this page');
    ask(history, view + '.count', {...counted, before: previous}).then(({total, before}) =>
      position.replaceChildren(`${(before + 1).toLocaleString('en')} to ${(before + items).toLocaleString('en')} of ${count(total, noun)}`),
    () => position.append('. There are too many to count.'));
  }
  const places = [previous !== null && {}, previous !== null && {before: previous}, next !== null && {after: next}, next !== null && {page: 'last'}];
  const href = linkTo ?? (place => link(history, view, {...question, ...place}));
  return h('nav.pager', {'aria-label': `Pages of ${history.name}`}, position,
    places.map((place, i) => place && h('a.button', {id: `page-${i}-${history.name}`, href: href(place)}, names[i])));
}
