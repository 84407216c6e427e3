// The table as of a moment.
import {ask, link} from './api.js';
import {slider} from './chart.js';
import {columnName} from './differences.js';
import {grid, h, notice, value} from './dom.js';
import {conditionList, conditionsOf, newCondition} from './filters.js';
import {field, refusal, viewForm} from './form.js';
import {doubt, hasStopped} from './freshness.js';
import {go} from './navigation.js';
import {isFirst, pager, pastTheEnd, split} from './pager.js';
import {spell} from './time.js';

const cell = (tag, column) => column.is_number ? tag + '.number' : tag;

function heading(history, question, column, i) {
  const direction = question.sort !== column.name ? null : question.order === 'desc' ? 'descending' : 'ascending';
  const href = link(history, 'rows', {...question, sort: column.name, order: direction === 'ascending' ? 'desc' : null});
  return h(cell('th', column), {scope: 'col', title: column.type, 'aria-sort': direction}, h('a', {id: `sort-${i}`, href}, columnName(column)));
}

function noRows(question, {as_of, begins_at}) {
  if (begins_at) {
    return notice('plain', `The history begins at ${spell(begins_at)}, so it does not know which rows the table had at ${spell(as_of)}.`);
  }
  const isFiltered = question.q || Object.keys(conditionsOf(question)).length > 0;
  return notice('plain', isFiltered ? `No row at ${spell(as_of)} fits the search and the filters.` : `The history has no row in force at ${spell(as_of)}.`);
}

export async function rowsView(history, parameters) {
  const {place, question} = split(parameters);
  const {as_of, recorded_at, sort, order} = question;
  const answer = await ask(history, 'rows', parameters).catch(error => ({error}));
  const condition = answer.columns && newCondition(answer.columns);
  const form = viewForm(history, 'rows', question, {
    times: ['as_of'],
    more: [field('Search', h('input', {id: 'q', name: 'q', type: 'search', value: question.q, autocomplete: 'off'})), condition?.fields],
    kept: {...conditionsOf(question), sort, order},
    used: !answer.error && `Rows at ${spell(answer.as_of)}`,
    extra: condition?.read,
    csv: typed => ['rows', typed],
  });
  if (answer.error) {
    return [h('section.card', {}, form, conditionList(history, question)), refusal(answer.error)];
  }
  const {columns, rows} = answer;
  const line = row => h('tr', {},
    columns.map(column => h(cell('td', column), {}, column.is_key
      ? h('a.key', {href: link(history, 'versions', {key: row.key, as_of, recorded_at})}, value(row.values[column.name]))
      : h('div.clip', {}, value(row.values[column.name])))),
    h('td.meta', {}, spell(row.valid_from)),
    h('td.meta', {}, row.valid_to ? spell(row.valid_to) : hasStopped(history) ? 'not known' : 'open'));
  return [
    h('section.card', {}, form, conditionList(history, question),
      slider(history, answer.as_of, {
        passing: moment => form.elements.as_of.value = spell(moment),
        chosen: moment => go(link(history, 'rows', {...question, as_of: moment}), {replace: true}),
      })),
    as_of && doubt(history, answer.as_of),
    rows.length > 0 ? grid('Rows',
      [columns.map((column, i) => heading(history, question, column, i)), ['In force from', 'Until'].map(text => h('th.meta', {scope: 'col'}, text))],
      rows.map(line))
      : isFirst(place) ? noRows(question, answer) : pastTheEnd(history, 'rows', question),
    pager(history, 'rows', question, {answer, items: rows.length, noun: 'row', counted: {...question, as_of: answer.as_of}}),
  ];
}
