// What happened between two moments.
import {ask, link} from './api.js';
import {chart} from './chart.js';
import {differences, paths} from './differences.js';
import {badge, count, h, notice, value} from './dom.js';
import {choice, field, refusal, viewForm} from './form.js';
import {doubt} from './freshness.js';
import {isFirst, pager, pastTheEnd, split} from './pager.js';
import {iso, justAfter, justBefore, millis, spell} from './time.js';

const DAY = 86400000;
const KINDS = {
  added: ['good', 'added'],
  changed: ['info', 'changed'],
  reverted: ['warn', 'changed back'],
  deleted: ['bad', 'deleted'],
  returned: ['warn', 'deleted, then back'],
  transient: ['warn', 'came and went'],
  touched: ['plain', 'no tracked change'],
};

const weekAgo = now => iso(millis(now) - 7 * DAY).slice(0, 10);

/** Returns the start of a date that stands alone, moved by so many days. A day that does not exist is for the server to refuse. */
function dayStart(text, days) {
  const start = /^\d{4}-\d\d-\d\d$/.test(text) && Date.parse(text);
  return Number.isFinite(start) && iso(start).startsWith(text) ? iso(start + days * DAY) : null;
}

/** The routes take the time after one moment and up to another. A date stands for its whole day. */
function period({from, to, ...rest}, now) {
  const first = from ?? weekAgo(now);
  const [start, end] = [dayStart(first.trim(), 0), dayStart(to?.trim(), 1)];
  return {from: start ? justBefore(start) : first, to: end ? justBefore(end) : to, ...rest};
}

const spellPeriod = ({from, to}) =>
  `${justAfter(from) ? `From ${spell(justAfter(from))}` : `After ${spell(from)}`} up to and including ${spell(to)}`;

function entry(history, {key, kind, versions, steps, differences: net}, columns, recorded_at) {
  const href = link(history, 'versions', {key, recorded_at, around: steps.at(-1)?.at});
  return h('li', {},
    h('div', {}, h('a.key', {href}, value(key)), badge(...KINDS[kind]), versions > 0 && h('span.quiet', {}, count(versions, 'version'))),
    h('div.what', {}, paths(steps, columns),
      (kind === 'touched' || kind === 'deleted') && differences(net, columns, {is: kind === 'touched'})));
}

export async function changesView(history, parameters, now) {
  const {place, question} = split(parameters);
  const asked = period(question, now);
  const answer = await ask(history, 'changes', {...asked, ...place}).catch(error => ({error}));
  const columns = answer.columns?.filter(column => !column.is_key).map(column => column.name) ?? [question.column].filter(Boolean);
  const form = viewForm(history, 'changes', {from: weekAgo(now), ...question}, {
    times: ['from', 'to'],
    more: [
      field('Kind', choice({id: 'kind', name: 'kind'}, [['', 'any'], ...Object.entries(KINDS).map(([kind, [, text]]) => [kind, text])], question.kind)),
      field('Column', choice({id: 'column', name: 'column'}, [['', 'any'], ...columns.map(name => [name, name])], question.column)),
    ],
    used: !answer.error && spellPeriod(answer),
    csv: typed => ['steps', period(typed, now)],
  });
  if (answer.error) {
    return [h('section.card', {}, form), refusal(answer.error)];
  }
  const {from, to, changes} = answer;
  const nothing = question.kind || question.column ? 'No change in this time fits the filters.' : 'Nothing changed in this time.';
  return [
    h('section.card', {}, form, chart(history, from, to)),
    doubt(history, question.to ? to : from),
    changes.length > 0 ? h('ul.card.entries', {}, changes.map(each => entry(history, each, answer.columns, question.recorded_at)))
      : isFirst(place) ? notice('plain', nothing) : pastTheEnd(history, 'changes', question),
    pager(history, 'changes', question, {answer, items: changes.length, noun: 'key', counted: {...asked, from, to}}),
  ];
}
