// Old and new values.
import {count, h, value, withBlanks} from './dom.js';
import {second} from './time.js';

/** A longer value gets lines of its own in a path. */
const INLINE_LENGTH = 40;

const FOLDED_LENGTH = 300;

/** A long value shows its start, and the rest on a click. */
export function folded(text) {
  const characters = [...text ?? ''];
  return characters.length <= FOLDED_LENGTH ? value(text) : h('details.long', {},
    h('summary', {}, value(characters.slice(0, FOLDED_LENGTH / 2).join('') + '…')), value(text));
}

export const unknownValue = () => h('span.absent', {title: 'The source left this value out of its change'}, 'unknown');

/** A column's name, with a mark if its changes make no version. */
export const columnName = column => [value(column.name), !column.is_tracked && h('span.absent.untracked', {
  title: column.may_be_stale
    ? 'A change of this column makes no version, so the source may have had another value since the version began'
    : 'A change of this column makes no version, and replaces the value',
}, column.may_be_stale ? 'untracked, may be stale' : 'untracked')];

const row = (heading, before, after) => h('tr', {},
  h('th', {scope: 'row'}, heading),
  h(before ? 'td.before' : 'td', {}, before),
  h('td.arrow', {}, before && after && '→'),
  h(after ? 'td.after' : 'td', {}, after));

const side = (tag, {lead, trail}, own) => own !== null && h('div.passage', {},
  lead && value(lead, {edges: false}), h(tag, {}, withBlanks(own, lead !== '' || trail !== '' || !own.trim())), trail && value(trail, {edges: false}));

function rows(name, {before, after, passages, passage_count}, {was, is, unknown}) {
  if (passages.length === 0) {
    return row(name, was && h('del', {}, folded(before)), is && h('ins', {}, unknown ? unknownValue() : folded(after)));
  }
  const more = passage_count - passages.length;
  return [
    passages.map((passage, i) => row(
      [i === 0 ? name : h('span.unseen', {}, name.map(part => part && part.cloneNode(true))), passage.path && h('code.path', {}, value(passage.path))],
      side('del', passage, passage.before), side('ins', passage, passage.after))),
    more > 0 && h('tr', {}, h('td.quiet', {colspan: 4}, `${count(more, 'more place')} that ${more === 1 ? 'differs' : 'differ'}. The CSV has the whole values.`)),
  ];
}

const named = (columns, name) => columnName(columns.find(column => column.name === name) ?? {name, is_tracked: true});

/** Side by side. A side that had no row is left blank. */
export const differences = (list, columns, {was = true, is = true, unknown = []} = {}) => list.length > 0 && h('table.pairs', {},
  list.map(each => rows(named(columns, each.column), each, {was, is, unknown: unknown.includes(each.column)})));

export const EVENTS = {
  created: ['good', 'created'], first_seen: ['good', 'first seen'], changed: ['info', 'changed'], deleted: ['bad', 'deleted'], returned: ['good', 'came back'],
};

export const isFirstEvent = event => event === 'created' || event === 'first_seen';

const chain = (heading, links) => h('tr', {}, h('th', {scope: 'row'}, heading),
  h('td', {}, h('div.chain', {}, links.map((each, i) => [i > 0 && h('span.quiet', {}, '→'), each]))));

const stop = (content, at) => h('span.stop', {}, content, at && h('span.quiet', {}, second(at)));

/** The path that each column took through a key's steps, below that of the row itself. */
export function paths(steps, columns) {
  const ofRow = steps.filter(step => step.event !== 'changed');
  const skipped = steps.find(step => step.left_out > 0);
  const paths = columns.map(column => ({
    column, changes: steps.flatMap(step => step.differences.filter(each => each.column === column.name).map(each => ({...each, step}))),
  })).filter(({changes}) => changes.length > 0);
  const isLong = ({changes}) => changes.some(each => each.passages.length > 0 || Math.max(each.before?.length ?? 0, each.after?.length ?? 0) > INLINE_LENGTH);
  const short = paths.filter(path => !isLong(path));
  return h('div.paths', {},
    ofRow.length + short.length > 0 && h('table.pairs', {},
      ofRow.length > 0 && chain('The row', ofRow.map(({event, at}) => stop(h(`b.${EVENTS[event][0]}`, {}, EVENTS[event][1]), at))),
      short.map(({column, changes}) => chain(columnName(column), [
        ...isFirstEvent(changes[0].step.event) ? [] : [stop(value(changes[0].before))],
        ...changes.flatMap(({after, step}) => [...step.left_out > 0 ? [stop('…')] : [], stop(value(after), step.at)]),
      ]))),
    paths.filter(isLong).map(({changes}) => changes.map(each => [
      h('span.quiet', {}, second(each.step.at)),
      differences([each], columns, {was: !isFirstEvent(each.step.event)}),
    ])),
    skipped && h('p.quiet', {}, `${count(skipped.left_out, 'version')} before the last ${skipped.left_out === 1 ? 'is' : 'are'} left out here. The timeline and the CSV have all.`));
}
