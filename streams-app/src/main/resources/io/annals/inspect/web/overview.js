// The list of histories.
import {link} from './api.js';
import {chart} from './chart.js';
import {badge, h} from './dom.js';
import {freshness, stopNotice, unknownFreshness} from './freshness.js';
import {live} from './watch.js';

export function overviewView({histories, problem}) {
  const of = (name, draw) => latest => {
    const history = latest?.histories.find(each => each.name === name);
    return draw(history, latest?.now);
  };
  return h('div.histories', {}, histories.map(history => h('section.card', {},
    h('div.title', {}, h('h2', {}, h('a', {href: link(history, 'rows')}, history.name)), history.tags.map(tag => badge('plain', tag))),
    history.description && h('p', {}, history.description),
    h('p.quiet', {}, h('code', {}, history.topic), !problem && [' → ', h('code', {}, history.table)]),
    live('div.freshness', of(history.name, (latest, now) => latest ? freshness(latest, now) : unknownFreshness())),
    live('div.alerts', of(history.name, latest => latest && stopNotice(latest))),
    !problem && chart(history))));
}
