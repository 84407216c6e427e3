// A key's timeline, newest first.
import {ask, link} from './api.js';
import {columnName, differences, EVENTS, folded, isFirstEvent, unknownValue} from './differences.js';
import {badge, count, h, notice, value} from './dom.js';
import {refusal, viewForm} from './form.js';
import {doubt, hasStopped} from './freshness.js';
import {incidentBadge, incidentDetail, incidentMeaning, incidentTone} from './incidents.js';
import {isFirst, pager, pastTheEnd, split} from './pager.js';
import {duration, millis, second, spell} from './time.js';

const DELETES = {T: 'The source’s table was emptied.', M: 'The row was found missing from the source.'};
const ORIGIN = {
  operation: 'Operation', committed_at: 'Committed at', source_position: 'Source position', source_tx_id: 'Transaction',
  kafka_partition: 'Kafka partition', kafka_offset: 'Kafka offset', recorded_from: 'Recorded at', recorded_to: 'Superseded at',
  version_id: 'Version id',
};

const list = pairs => h('table.pairs', {}, pairs.map(([name, content]) => h('tr', {}, h('th', {scope: 'row'}, name), h('td', {}, content))));

const values = (version, columns) => list(columns.map(column =>
  [columnName(column), version.unknown_columns.includes(column.name) ? unknownValue() : folded(version.values[column.name])]));

const span = (from, to) => !to ? 'open' : from === to ? 'never in force' : 'for ' + duration(millis(to) - millis(from));

/** The rows of a snapshot share a time, and no transaction. */
const transactionLink = (history, {committed_at, source_tx_id, operation}) => committed_at && operation !== 'R'
  && h('a.quiet.more', {href: link(history, 'transaction', {committed_at, source_tx_id})}, 'What else changed with it');

function versionItem(history, version, columns, {href, mark, sought}) {
  const changed = new Set(version.differences.map(difference => difference.column));
  const rest = columns.filter(column => !column.is_key && !changed.has(column.name));
  const first = isFirstEvent(version.event);
  const origin = Object.entries(ORIGIN).filter(([name]) => version[name] !== null)
    .map(([name, label]) => [label, value(/_(at|from|to)$/.test(name) ? spell(version[name]) : String(version[name]))]);
  return h(`li.version.${EVENTS[version.event][0]}${mark ? '.marked' : ''}`, {},
    h('div.when', {}, h('a', {href, 'data-sought': sought && ''}, spell(version.valid_from)),
      h('span.quiet', {title: version.valid_to && 'Until ' + spell(version.valid_to)}, span(version.valid_from, version.valid_to))),
    h('div.card', {},
      h('div.title', {}, badge(...EVENTS[version.event]), mark && badge('solid', mark),
        version.is_deleted && h('span.quiet', {}, DELETES[version.operation] ?? 'The source has no such row from here on.'),
        version.recorded_from && h('span.quiet', {}, 'recorded ' + spell(version.recorded_from)),
        transactionLink(history, version)),
      first ? values(version, rest) : differences(version.differences, columns, {unknown: version.unknown_columns}),
      h('details', {}, h('summary', {}, first || rest.length === 0 ? 'Origin' : `${count(rest.length, 'unchanged column')}, and origin`),
        !first && values(version, rest), h('div.origin', {}, list(origin)))));
}

const gapItem = (from, to) => h('li.gap', {},
  h('div.when', {}, h('span', {}, spell(from)), h('span.quiet', {}, span(from, to))),
  h('div.card', {}, h('span.quiet', {}, 'The key had no row in this time.')));

/** Incidents of one kind with no version between them, newest first. */
const incidentsItem = run => h(`li.incident.${incidentTone(run[0])}`, {},
  h('div.when', {}, h('span', {}, second(run[0].source_to ?? run[0].source_from ?? run[0].noted_at))),
  h('div.card', {},
    h('div.title', {}, incidentBadge(run[0]), run.length > 1 && h('b', {}, `${run.length} in a row`)),
    incidentMeaning(run[0]),
    run.length === 1 ? incidentDetail(run[0]) : h('details', {}, h('summary', {}, `All ${run.length}`),
      h('ol.run', {}, run.map(incident => h('li', {}, incidentDetail(incident)))))));

/** Times as text sort to the microsecond, once they all have one. */
const sortable = time => time.includes('.') || !time.endsWith('Z') ? time : time.replace('Z', '.000000Z');

const newestFirst = (one, other) => millis(other) - millis(one) || sortable(other).localeCompare(sortable(one));

/** Puts the incidents of this page's time among its stretches. */
function items(stretches, {incidents, previous, next}) {
  const isHere = ({placed_at}) => (previous === null || newestFirst(stretches[0].to ?? placed_at, placed_at) < 0)
    && (next === null || newestFirst(placed_at, stretches.findLast(each => each.version).from) <= 0);
  const all = [...incidents.filter(isHere).map(incident => ({from: incident.placed_at, run: [incident]})), ...stretches];
  const folded = [];
  for (const item of all.sort((one, other) => newestFirst(one.from, other.from))) {
    if (item.run?.[0].kind === 'dead_letter' && folded.at(-1)?.run?.[0].kind === 'dead_letter') {
      folded.at(-1).run.push(...item.run);
    } else {
      folded.push(item);
    }
  }
  return folded;
}

/** Each version and gap as a stretch of a bar, as long as it lasted but never too short to see. */
function lifeline(stretches, now) {
  const end = stretch => stretch.to ? millis(stretch.to) : Math.max(millis(now), millis(stretch.from));
  const lengths = stretches.map(stretch => end(stretch) - millis(stretch.from)).map(length => Number.isFinite(length) ? length : 0);
  const whole = Math.max(1, lengths.reduce((sum, length) => sum + length));
  return h('div.chart', {},
    h('div.lifeline', {}, stretches.map(({from, to, version, href, mark}, i) => {
      const title = `${spell(from)}, ${span(from, to)}`;
      return h(`a.${!version ? 'none' : version.is_deleted ? 'dead' : 'live'}${mark ? '.marked' : ''}`,
        {href, title, 'aria-label': title, tabindex: -1, style: {flexGrow: 1 + 1000 * lengths[i] / whole}});
    }).reverse()),
    h('div.axis', {}, h('span', {}, second(stretches.at(-1).from)), h('span', {}, second(stretches[0].to ?? 'now'))));
}

/** The versions with the gaps between them. */
function stretchesOf({versions}, isNewest) {
  const closed = isNewest && versions[0]?.valid_to ? [{from: versions[0].valid_to, to: null}] : [];
  return closed.concat(versions.flatMap(version => [
    {from: version.valid_from, to: version.valid_to, version},
    ...(version.gap_from ? [{from: version.gap_from, to: version.valid_from}] : []),
  ]));
}

export async function versionsView(history, parameters, now) {
  const {place, question: {around, ...question}} = split(parameters);
  const {key, as_of, recorded_at} = question;
  const sought = isFirst(place) ? around ?? as_of : undefined;
  const [timeline, then] = await Promise.all([
    ask(history, 'versions', {key, recorded_at, around: sought, ...place}),
    as_of && ask(history, 'versions', {key, recorded_at, as_of, limit: 1}),
  ]).catch(error => [{error}]);
  const form = viewForm(history, 'versions', question, {
    times: ['as_of'], kept: {key}, csv: typed => ['versions', typed],
  });
  if (timeline.error) {
    return [h('section.card', {}, form), refusal(timeline.error)];
  }
  const {versions, columns} = timeline;
  if (versions.length === 0 && !isFirst(place)) {
    return [h('section.card', {}, form), pastTheEnd(history, 'versions', question)];
  }
  const inForce = (then || timeline).versions.find(version => version.in_force);
  const target = sought && (around ? versions.find(version => newestFirst(around, version.valid_from) <= 0) : then.versions[0]);
  const stretches = stretchesOf(timeline, timeline.previous === null).map(stretch => ({
    ...stretch,
    href: link(history, 'versions', {...question, as_of: stretch.from}),
    mark: inForce && stretch.version?.version_id === inForce.version_id && (then ? 'in force then' : hasStopped(history) ? 'last known' : 'current'),
    sought: Boolean(target) && stretch.version?.version_id === target.version_id,
  }));
  const unlisted = timeline.incident_count - timeline.incidents.length;
  // The first page must be named, or As of would lead back to its own.
  const linkTo = wanted => link(history, 'versions', {...question, ...wanted, around: isFirst(wanted) && as_of ? 'infinity' : null});
  return [
    h('section.card', {}, form,
      timeline.revisions.length > 1 && h('p.revisions', {}, h('span.quiet', {}, 'Revised at'), timeline.revisions.map(time =>
        h('a', {href: link(history, 'versions', {key, as_of, recorded_at: time})}, badge(time === timeline.recorded_at ? 'solid' : 'plain', spell(time))))),
      stretches.length > 0 && lifeline(stretches, now),
      then && h('div.then', {}, inForce
        ? [h('h2', {}, `The row at ${spell(then.as_of)}`), values(inForce, columns)]
        : h('h2', {}, `The history has no row of this key at ${spell(then.as_of)}`))),
    then && doubt(history, then.as_of),
    versions.length === 0 && notice('plain', `${history.name} has no version of this key${recorded_at ? ' that was recorded by then' : ''}.`),
    unlisted > 0 && notice('warn', `This key has ${count(unlisted, 'older incident')} too, in annals_incidents.`),
    h('ol.timeline', {}, items(stretches, timeline).map(item =>
      item.run ? incidentsItem(item.run) : item.version ? versionItem(history, item.version, columns, item) : gapItem(item.from, item.to))),
    pager(history, 'versions', question, {
      answer: timeline, items: versions.length, noun: 'version', counted: {key, recorded_at}, names: ['Newest', 'Newer', 'Older', 'Oldest'], linkTo,
    }),
    timeline.keyless_incident_count > 0 && notice('plain',
      h('a', {href: link(history, 'incidents')}, count(timeline.keyless_incident_count, 'incident')), ' with no key may concern this one too.'),
  ];
}
