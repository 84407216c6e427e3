// Conditions on columns. Each is a parameter such as min.price=10.
import {link} from './api.js';
import {h, value} from './dom.js';
import {choice, field} from './form.js';

const TESTS = {is: 'is', not: 'is not', has: 'contains', min: 'is at least', max: 'is at most'};
const NULL_TESTS = {true: 'is NULL', false: 'is not NULL'};

export const conditionsOf = question => Object.fromEntries(Object.entries(question).filter(([name]) => name.includes('.')));

/** The fields for one more condition, and what reads them. */
export function newCondition(columns) {
  const column = choice({id: 'filter-column'}, [['', 'choose a column'], ...columns.map(({name}) => [name, name])]);
  const test = choice({id: 'filter-test', 'aria-label': 'Comparison', onchange: () => text.hidden = test.value in NULL_TESTS},
    Object.entries({...TESTS, ...NULL_TESTS}));
  const text = h('input', {id: 'filter-value', 'aria-label': 'Value', autocomplete: 'off'});
  return {
    fields: h('span.condition', {}, field('Filter', column), test, text),
    read: () => !column.value ? {} : test.value in NULL_TESTS
      ? {[`null.${column.value}`]: test.value} : {[`${test.value}.${column.value}`]: text.value},
  };
}

/** The conditions in force, each with a link that removes it. */
export function conditionList(history, question) {
  const conditions = Object.entries(conditionsOf(question));
  return conditions.length > 0 && h('ul.conditions', {}, conditions.map(([name, wanted]) => {
    const [, test, column] = /^([^.]*)\.(.*)$/s.exec(name);
    return h('li', {}, value(column), ' ', test === 'null' ? NULL_TESTS[wanted] : [TESTS[test], ' ', value(wanted)],
      h('a', {href: link(history, 'rows', {...question, [name]: null}), 'aria-label': `Remove the filter on ${column}`}, '×'));
  }));
}
