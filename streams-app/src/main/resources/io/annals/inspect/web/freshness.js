// How far a history can be trusted.
import {link} from './api.js';
import {badge, count, h, notice, sentence} from './dom.js';
import {duration, millis, second} from './time.js';

// run writes the status every 5 seconds.
const STALE_MILLIS = 60000;

const SOURCE_CHECKS = {
  ok: ['good', 'matched its source'],
  mended: ['warn', 'mended from its source'],
  differs: ['bad', 'differed from its source'],
  failed: ['warn', 'source check failed'],
};

export const hasStopped = history => history.state === 'stopped';

function state({status, state}, now) {
  const silence = status && millis(now) - millis(status.checked_at);
  return state !== 'running' ? badge(state === 'stopped' ? 'bad' : 'warn', state)
    : !status ? badge('plain', state)
    : silence > STALE_MILLIS ? badge('warn', `no status for ${duration(silence)}`)
    : status.caught_up ? badge('good', 'caught up') : badge('info', 'loading');
}

/** Its links have ids, so that they keep the focus when it is drawn again. */
export function freshness(history, now) {
  const {status} = history;
  const ago = time => `${duration(Math.max(1000, millis(now) - millis(time)))} ago`;
  const incidents = (name, content) => h('a', {id: `${name}-${history.name}`, href: link(history, 'incidents')}, content);
  return [
    state(history, now),
    status?.dead_letters > 0 && incidents('letters', badge('warn', count(status.dead_letters, 'change') + ' not applied')),
    history.gaps > 0 && incidents('gaps', badge('bad', count(history.gaps, 'gap'))),
    status?.source_checked_at && h('span', {title: status.source_check_detail},
      badge(...SOURCE_CHECKS[status.source_check_result] ?? ['plain', status.source_check_result]),
      h('span.quiet', {}, ' ' + ago(status.source_checked_at))),
    status?.begins_at && h('span.quiet', {title: 'Versions that ended before this have been pruned'}, `Begins at ${second(status.begins_at)}`),
    status?.complete_through && h('span.quiet', {title: status.complete_through},
      `Complete through ${second(status.complete_through)} (${ago(status.complete_through)})`),
  ];
}

export const unknownFreshness = () => badge('warn', 'state unknown');

export const stopNotice = history => hasStopped(history) && notice('bad',
  h('b', {}, 'This history has stopped, so its rows may be out of date. '),
  history.status?.complete_through && `Changes after ${second(history.status.complete_through)} may be missing. `,
  history.stop_reason && sentence('The reason: ' + history.stop_reason));

/** An answer about a moment that the table has yet to reach, or no longer has, must say so. */
export function doubt(history, moment) {
  const {status} = history;
  if (status?.begins_at && millis(moment) < millis(status.begins_at)) {
    return notice('warn', `The history begins at ${second(status.begins_at)}. Versions that ended before then have been pruned.`);
  }
  return status && !status.caught_up && (!status.complete_through || millis(moment) > millis(status.complete_through))
    && notice('warn', 'The table is not complete through this moment yet, so changes may be missing.');
}
