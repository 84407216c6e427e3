// What one transaction of the source changed, in every history.
import {ask, link} from './api.js';
import {differences, EVENTS, isFirstEvent} from './differences.js';
import {badge, h, notice, sentence, value} from './dom.js';
import {refusal} from './form.js';
import {isFirst, pager, pastTheEnd, split} from './pager.js';
import {spell} from './time.js';

const entry = (history, {key, steps}) => h('li', {},
  h('div', {}, h('a.key', {href: link(history, 'versions', {key, around: steps[0].at})}, value(key)), steps.map(step => badge(...EVENTS[step.event]))),
  h('div.what', {}, steps.map(step => differences(step.differences, [], {was: !isFirstEvent(step.event)}))));

const section = (history, question, answer) => [
  h('div.title', {}, h('h2', {}, history.name),
    h('span.quiet', {}, answer.changes.every(each => each.by_id) ? 'by the transaction’s id' : 'by the commit time, which another transaction may share')),
  h('ul.card.entries', {}, answer.changes.map(each => entry(history, each))),
  pager(history, 'transaction', question, {answer, items: answer.changes.length, noun: 'change', counted: question}),
];

/** One history after the other, since each may have to read its whole table. It ends when the reader has left. */
async function searchOthers(others, question, box, progress) {
  for (const [i, history] of others.entries()) {
    progress.replaceChildren(`Searching ${history.name}, ${i + 1} of ${others.length}…`);
    const answer = await ask(history, 'transaction', question).catch(error => ({error}));
    if (!box.isConnected) {
      return;
    }
    if (answer.error ? answer.error.status !== 404 : answer.changes.length > 0) {
      box.append(h('div.view', {}, answer.error
        ? notice('warn', `${history.name} could not be searched, and may have more. ${sentence(answer.error.message)}`)
        : section(history, question, answer)));
    }
  }
  progress.replaceChildren(`Searched ${others.length === 0 ? 'the only history' : `all ${others.length + 1} histories`}.`);
}

export async function transactionView(history, parameters, now, histories) {
  const {place, question} = split(parameters);
  const answer = await ask(history, 'transaction', parameters).catch(error => ({error}));
  if (answer.error) {
    return refusal(answer.error);
  }
  const [box, progress] = [h('div.view', {}), h('p.quiet.searched', {role: 'status'})];
  searchOthers(histories.filter(other => other.name !== history.name), question, box, progress);
  return [
    h('p', {}, 'What was committed at ', h('b', {}, spell(question.committed_at)), question.source_tx_id && [', in the transaction ', value(question.source_tx_id)], '.'),
    answer.changes.length > 0 ? section(history, question, answer)
      : isFirst(place) ? notice('plain', `${history.name} has no change of it.`) : pastTheEnd(history, 'transaction', question),
    box,
    progress,
  ];
}
