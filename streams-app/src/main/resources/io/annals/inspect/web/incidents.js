// What a reader should know of a history: changes that were not applied, gaps, stops, migrations and amendments.
import {ask, link} from './api.js';
import {badge, count, failure, h, notice, value} from './dom.js';
import {hasStopped} from './freshness.js';
import {second, spell} from './time.js';

/** Each kind's tone, its name, and what it means for the data. */
const KINDS = {
  dead_letter: ['warn', 'not applied', 'A change could not be applied and was set aside, as a dead letter. The key lacks it, and may be wrong until its next change.'],
  gap: ['bad', 'changes lost', 'Some of the source’s changes never reached Annals. Any key may lack versions from this time.'],
  drift: ['bad', 'differed from the source', 'Some current rows were not what the source had.'],
  stop: ['warn', 'stopped', 'The history stopped, and took no changes until it was started again.'],
  extract: ['warn', 'extract refused', 'A copy of the source’s table was not taken in, so its changes show only with the next one.'],
  amendment: ['plain', 'amended', 'A command has worked on the history’s past, so earlier answers may differ from today’s.'],
  settings: ['plain', 'settings changed', 'Versions from before and after this were made by different rules.'],
  schema: ['plain', 'source table changed', 'The source’s table was altered, and the history has followed.'],
};

const kindOf = ({kind}) => KINDS[kind] ?? ['plain', kind.replace('_', ' '), ''];

export const incidentTone = incident => kindOf(incident)[0];

export const incidentBadge = incident => badge(...kindOf(incident).slice(0, 2));

export const incidentMeaning = incident => h('p', {}, kindOf(incident)[2]);

const period = ({kind, source_from, source_to}) => [
  source_from && `${kind === 'dead_letter' ? 'The change is of' : 'After'} ${spell(source_from)}`,
  source_to && `${source_from ? 'before' : 'Before'} ${spell(source_to)}`,
].filter(Boolean).join(', ');

/** A gap's cause names parts of the source's replication, which only its operator knows. */
export const incidentDetail = incident => [
  period(incident) && h('p.quiet', {}, period(incident)),
  incident.kind !== 'gap' && h('p', {}, value(incident.detail)),
  (incident.kind === 'gap' || incident.kafka_partition !== null) && h('details', {}, h('summary', {}, 'For the operator'),
    incident.kind === 'gap' && h('p', {}, value(incident.detail)),
    incident.kafka_partition !== null && h('p.quiet', {}, `Kafka partition ${incident.kafka_partition}, offset ${incident.kafka_offset}`)),
];

export async function incidentsView(history) {
  const answer = await ask(history, 'incidents').catch(error => ({error}));
  if (answer.error) {
    return failure(answer.error);
  }
  if (answer.count === 0) {
    return notice('plain', hasStopped(history) ? 'Besides this stop, no incident has reached the database.'
      : answer.recorded ? 'No change has been set aside or lost, and no stop, migration, change of settings or amendment is on record.'
      : 'This database has no list of incidents, so there may have been some.');
  }
  return [
    answer.count > answer.incidents.length
      && notice('warn', `These are ${answer.incidents.length} of ${count(answer.count, 'incident')}. All are in annals_incidents.`),
    h('ul.card.entries', {}, answer.incidents.map(incident => h('li', {},
      h('div', {}, incidentBadge(incident), h('span.quiet', {}, second(incident.noted_at)),
        incident.key !== null && h('a.key', {href: link(history, 'versions', {key: incident.key, around: incident.placed_at})}, 'Key ', value(incident.key))),
      h('div.what', {}, incidentMeaning(incident), incidentDetail(incident))))),
  ];
}
