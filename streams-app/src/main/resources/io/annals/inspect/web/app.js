// Shows the view that the address names: #/HISTORY/VIEW?PARAMETERS. There is no other state, so any view can be shared.
import {ask, hasToken, link, overview, setToken} from './api.js';
import {changesView} from './changes.js';
import {failure, h, notice, sentence, value} from './dom.js';
import {freshness, hasStopped, stopNotice, unknownFreshness} from './freshness.js';
import {incidentsView} from './incidents.js';
import {arrive, go, reload} from './navigation.js';
import {overviewView} from './overview.js';
import {rowsView} from './rows.js';
import {transactionView} from './transaction.js';
import {versionsView} from './versions.js';
import {live, show} from './watch.js';

const VIEWS = new Map([
  ['rows', rowsView], ['changes', changesView], ['versions', versionsView], ['transaction', transactionView], ['incidents', incidentsView],
]);
const TABS = {rows: 'Rows', changes: 'Changes', incidents: 'Incidents'};
const OTHER_TABS = {versions: 'Timeline', transaction: 'Transaction'};
const WATCH_MILLIS = 3000;
const main = document.querySelector('main');
let latestTurn = 0;
/** The history that is shown, as it was then; undefined if none is. */
let shown;

function tabs(history, view, {key, as_of, recorded_at}) {
  const onsubmit = async event => {
    event.preventDefault();
    const q = event.target.elements.key.value;
    const found = await ask(history, 'key', {q}).catch(() => ({key: null}));
    go(found.key === null ? link(history, 'rows', {as_of, recorded_at, q: q.trim()}) : link(history, 'versions', {key: found.key, as_of, recorded_at}));
  };
  const kept = {rows: {as_of, recorded_at}, changes: {recorded_at}};
  return h('div.tabs', {},
    h('nav', {'aria-label': 'Views'},
      Object.entries(TABS).map(([name, title]) => h('a', {id: `tab-${name}`, href: link(history, name, kept[name]), 'aria-current': name === view && 'page'}, title)),
      view in OTHER_TABS && h('a', {href: location.hash, 'aria-current': 'page'}, OTHER_TABS[view])),
    h('form', {role: 'search', onsubmit},
      h('input', {
        id: 'key', name: 'key', value: key, required: '', autocomplete: 'off', 'aria-label': 'Key or text',
        placeholder: `${history.key_columns.join('|') || 'A key'}, or any text`,
      }),
      h('button', {}, 'Find')));
}

const outage = latest => !latest
  ? notice('bad', 'Annals does not answer, so this page may be out of date. It keeps trying.')
  : latest.problem && notice('bad', sentence(latest.problem), ' This page keeps trying.');

const newRows = (history, latest) => latest.loaded !== history.loaded
  && notice('info', 'The history has changed since this was shown. ', h('button', {id: 'renew', onclick: reload}, 'Show the latest'));

async function content() {
  const [, name = '', view = 'rows', search] = /^#\/([^/?]+)(?:\/([^?]+))?\/?(\?.*)?$/.exec(location.hash) ?? [];
  const all = await overview();
  document.getElementById('deployment').textContent = all.name;
  const history = all.histories.find(each => each.name === decodeURIComponent(name));
  if (!history || !VIEWS.has(view)) {
    return {
      all, title: all.name,
      nodes: [h('h1', {tabindex: -1}, 'Histories'), name && notice('bad', 'There is no such history or view.'), live('div.alerts', outage), overviewView(all)],
    };
  }
  const parameters = Object.fromEntries(new URLSearchParams(search));
  const key = view === 'versions' ? parameters.key : undefined;
  const own = latest => latest?.histories.find(each => each.name === history.name);
  return {
    all, history, title: key === undefined ? history.name : `${history.name} ${key}`,
    nodes: [
      h('div.heading', {},
        h('h1', {tabindex: -1}, h('a.up', {href: '#/'}, 'Histories'),
          key === undefined ? history.name : [h('a.up', {href: link(history, 'rows')}, history.name), value(key)]),
        live('div.freshness', latest => latest ? freshness(own(latest), latest.now) : unknownFreshness())),
      tabs(history, view, parameters),
      live('div.alerts', latest => [outage(latest), latest && [stopNotice(own(latest)), !latest.problem && newRows(history, own(latest))]]),
      !all.problem && await VIEWS.get(view)(history, parameters, all.now, all.histories),
    ],
  };
}

function signIn(error) {
  const onsubmit = event => {
    event.preventDefault();
    setToken(event.target.elements.token.value);
    reload();
  };
  return h('form.card.signin', {onsubmit},
    h('h1', {tabindex: -1}, 'This explorer needs a token'),
    hasToken() && notice('bad', error.message.includes('none is set') ? sentence(error.message) : 'That token is missing or wrong.'),
    h('p.quiet', {}, 'Whoever runs Annals has it, as ', h('code', {}, 'http.token'), ' in the config. This tab keeps it until it is closed.'),
    h('div.controls', {},
      h('label', {}, 'Token', h('input', {id: 'token', name: 'token', type: 'password', required: '', autocomplete: 'current-password'})),
      h('button.primary', {}, 'Open')));
}

async function render() {
  const turn = ++latestTurn;
  const settle = arrive();
  main.setAttribute('aria-busy', 'true');
  const {all, history, title, nodes} = await content().catch(error =>
    ({nodes: error.status === 401 ? signIn(error) : [h('h1', {tabindex: -1}, 'Annals'), failure(error)]}));
  // A slow answer must not replace that of a later address.
  if (turn === latestTurn) {
    const focused = document.activeElement?.id;
    document.title = title ? `${title} · Annals` : 'Annals';
    main.replaceChildren(h('div.view', {'data-retry': all?.problem && ''}, nodes));
    main.removeAttribute('aria-busy');
    shown = history;
    show(all);
    settle(main, focused);
  }
}

/** Draws the view again once what failed may work, and when the history stops or goes on, since its rows then mean something else. */
async function watch() {
  const turn = latestTurn;
  if (!document.hidden && !main.hasAttribute('aria-busy') && !main.querySelector('.signin')) {
    const latest = await overview(shown).catch(error => error.status === 401 || error.status === 404 ? undefined : null);
    const hasTurned = shown && latest && hasStopped(shown) !== hasStopped(latest.histories[0]);
    if (turn === latestTurn && (latest === undefined || hasTurned || (latest && !latest.problem && main.querySelector('[data-retry]')))) {
      reload();
    } else if (turn === latestTurn) {
      show(latest);
    }
  }
  setTimeout(watch, WATCH_MILLIS);
}

addEventListener('hashchange', render);
render();
setTimeout(watch, WATCH_MILLIS);
