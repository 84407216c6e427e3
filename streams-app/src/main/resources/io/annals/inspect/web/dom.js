// Builds elements. Text only ever becomes a text node, so no value is parsed as markup.

/** h('a.button', {href}, 'text'). Attributes and children that are null, undefined or false are left out. */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes ?? {}).filter(([, value]) => present(value))) {
    if (name === 'style') {
      Object.assign(element.style, value);
    } else if (name.startsWith('on')) {
      element.addEventListener(name.slice(2), value);
    } else {
      element.setAttribute(name, value);
    }
  }
  element.append(...children.flat(Infinity).filter(child => present(child) && child !== ''));
  return element;
}

const present = value => value !== null && value !== undefined && value !== false;

// Characters that are invisible, or that reorder their neighbours and so could make one amount look like another.
const HIDDEN = /([\x00-\x08\x0b-\x1f\x7f-\xa0\xad\u2000-\u200b\u2028-\u202f\u2060-\u2069\ufeff])/;
const BLANKS = {' ': 'space', '\t': 'tab', '\n': 'newline'};

const escaped = text => text.split(HIDDEN).map((part, i) =>
  i % 2 ? h('span.absent', {}, '\\u' + part.charCodeAt(0).toString(16).padStart(4, '0')) : part);

/** The style sheet draws a sign on each blank, so the text that is copied stays as it is. */
const marked = text => text.split(/([ \t\n])/).map((part, i) => i % 2 ? h(`span.blank.${BLANKS[part]}`, {}, part) : escaped(part));

/** Text whose spaces, tabs and line breaks all show, if that is wanted. */
export const withBlanks = (text, wanted) => h('bdi.value', {}, wanted ? marked(text) : escaped(text));

/** A row's value. NULL and the empty text look like no text can, and blanks at its edges show. */
export function value(text, {edges = true} = {}) {
  if (text === null || text === '') {
    return h('span.absent', {}, text === null ? 'NULL' : 'empty');
  }
  const start = edges ? text.length - text.trimStart().length : 0;
  const end = edges ? Math.max(start, text.trimEnd().length) : text.length;
  return h('bdi.value', {}, marked(text.slice(0, start)), escaped(text.slice(start, end)), marked(text.slice(end)));
}

export const badge = (tone, text) => h(`span.badge.${tone}`, {}, text);

export const notice = (tone, ...content) => h(`p.notice.${tone}`, {role: tone === 'bad' && 'alert'}, content);

/** The server's messages are written for a log line. */
export const sentence = message => message.replace(/^(the|there|this|these|no|a|two|other|unknown) /, word =>
  word[0].toUpperCase() + word.slice(1)) + (message.endsWith('.') ? '' : '.');

/** One that may pass is marked, so that the page tries again. */
export function failure({message, status}) {
  const element = notice('bad', sentence(message));
  element.toggleAttribute('data-retry', status === undefined || status === 404 || status > 500);
  return element;
}

export const count = (number, noun) => `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;

export const grid = (label, header, rows) => h('div.card.scroll', {tabindex: 0, role: 'region', 'aria-label': label},
  h('table.grid', {}, h('thead', {}, h('tr', {}, header)), h('tbody', {}, rows)));
