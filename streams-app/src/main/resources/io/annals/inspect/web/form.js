// The form at the top of a view. What it holds goes to the address, and to a download.
import {download, link} from './api.js';
import {failure, h} from './dom.js';
import {go} from './navigation.js';
import {spell} from './time.js';

/** The label of each parameter that is a time. */
const LABELS = {as_of: 'As of', from: 'From', to: 'Up to', recorded_at: 'As believed at', around: 'As of'};
const NAMED = new RegExp(`\\b(${Object.keys(LABELS).join('|')})(?= is [\\d"]|, \\d)`, 'g');

/** The server names parameters, which the reader knows by their labels. */
export const refusal = error => failure({...error, message: error.message.replace(NAMED, name => `“${LABELS[name]}”`)});

export const field = (label, control) => h('label', {}, h('span', {}, label), control);

/** The options are pairs of a value and its text. */
export const choice = (attributes, options, chosen) => h('select', attributes,
  options.map(([value, text]) => h('option', {value, selected: value === (chosen ?? '') && ''}, text)));

/** A text field, since a browser's own date field has the reader's zone and no microseconds. An empty one means now. */
const timeField = (name, parameters) => field(LABELS[name],
  h('input.time', {id: name, name, value: spell(parameters[name] ?? ''), placeholder: 'now', autocomplete: 'off', spellcheck: 'false'}));

function typed(form) {
  const entries = [...new FormData(form)].map(([name, text]) =>
    [name, (name in LABELS ? text.trim().replace(/^([\d-]+) (?=\d\d:)/, '$1T') : text) || null]);
  return Object.fromEntries(entries);
}

/**
 * times: the names of its time fields. more: its other fields. kept: parameters that have no field.
 * used: the times that the answer is for, since what was typed may be a whole day, another zone or now.
 * extra: gives the parameters of fields that have no name. csv: gives the route and parameters of a download.
 */
export function viewForm(history, view, parameters, {times, more, kept, used, extra = () => ({}), csv}) {
  const read = () => ({...kept, ...typed(form), ...extra()});
  const onsubmit = event => {
    event.preventDefault();
    go(link(history, view, read()));
  };
  const onclick = async ({target: button}) => {
    form.querySelector('.notice')?.remove();
    button.setAttribute('aria-busy', 'true');
    await download(history, ...csv(read())).catch(error => form.append(refusal(error)));
    button.removeAttribute('aria-busy');
  };
  const form = h('form.controls', {onsubmit},
    [...times, ...history.bitemporal ? ['recorded_at'] : []].map(name => timeField(name, parameters)),
    more,
    h('button.primary', {id: 'show'}, 'Show'),
    used && h('p.quiet.used', {}, `${used} UTC${parameters.recorded_at ? `, as believed at ${spell(parameters.recorded_at)}` : ''}.`),
    h('button.more', {type: 'button', id: 'csv', onclick}, 'Download CSV'));
  return form;
}
