// The chart of versions over time.
import {ask, link} from './api.js';
import {count, h, sentence} from './dom.js';
import {iso, justBefore, millis, spell} from './time.js';

const KINDS = ['inserted', 'updated', 'deleted'];
const LABEL_LENGTH = {minute: 16, hour: 16, day: 10, week: 10, month: 7, year: 4};
const KEPT_MILLIS = 15000;
const kept = new Map();
let queue = Promise.resolve();

/** One request at a time, so that many charts leave connections for the rest. The last answer is drawn meanwhile. */
function withActivity(history, draw) {
  const box = h('div.chartbox', {});
  const show = activity => box.replaceChildren(activity.buckets.length ? draw(activity) : h('p.quiet', {}, 'No version has started yet.'));
  const last = kept.get(history.name);
  if (last) {
    show(last.activity);
  }
  if (!last || (last.loaded !== history.loaded && last.activity.sampled_percent === 100) || Date.now() - last.at > KEPT_MILLIS) {
    queue = queue.then(() => ask(history, 'activity')).then(activity => {
      kept.set(history.name, {activity, loaded: history.loaded, at: Date.now()});
      if (JSON.stringify(activity) !== JSON.stringify(last?.activity)) {
        show(activity);
      }
    }).catch(error => box.replaceChildren(h('p.quiet', {}, sentence(error.message))));
  }
  return box;
}

const total = bucket => KINDS.reduce((sum, kind) => sum + bucket[kind], 0);

function figure(history, activity, {marked = () => true, below} = {}) {
  const {buckets, unit} = activity;
  const most = Math.max(1, ...buckets.map(total));
  const about = activity.sampled_percent < 100 ? 'about ' : '';
  const label = bucket => spell(bucket.from).slice(0, LABEL_LENGTH[unit]);
  const bar = bucket => {
    const title = `${label(bucket)}: ${about}` + KINDS.map(kind => `${bucket[kind].toLocaleString('en')} ${kind}`).join(', ');
    // Changes are those after one moment and up to another, and a bucket has its start and not its end.
    const href = link(history, 'changes', {from: justBefore(bucket.from), to: justBefore(bucket.to)});
    return h(marked(bucket) ? 'a' : 'a.faded', {href, title, 'aria-label': title, tabindex: total(bucket) ? 0 : -1},
      KINDS.filter(kind => bucket[kind]).map(kind => h(`i.${kind}`, {style: {height: `${100 * bucket[kind] / most}%`}})));
  };
  return h('figure.chart', {},
    h('figcaption', {},
      h('span', {title: about && `Estimated from ${activity.sampled_percent.toPrecision(2)}% of the table`},
        h('b', {}, about + count(about ? Number(activity.versions.toPrecision(2)) : activity.versions, 'version')),
        ` · up to ${(about ? Number(most.toPrecision(2)) : most).toLocaleString('en')} per ${unit}`,
        activity.earlier > 0 && ` · ${about}${activity.earlier.toLocaleString('en')} earlier, not drawn`),
      h('span.legend', {}, KINDS.map(kind => h('span', {}, h(`i.${kind}`, {}), kind)))),
    h('div.bars', {}, buckets.map(bar)),
    below,
    h('div.axis', {}, h('span', {}, label(buckets[0])), h('span', {}, label(buckets.at(-1)))));
}

/** Bars outside the two moments, if there are any, are faded. */
export const chart = (history, from, to) => withActivity(history, activity => figure(history, activity, {
  marked: bucket => !from || (millis(bucket.to) - 1 > millis(from) && millis(bucket.from) <= millis(to)),
}));

/** The chart over a slider, which tells of each moment that it passes and of the one where it is let go. */
export const slider = (history, moment, {passing, chosen}) => withActivity(history, activity => {
  const [min, max] = [millis(activity.buckets[0].from), millis(activity.buckets.at(-1).to)];
  const step = {minute: 1000, hour: 60000, day: 3600000}[activity.unit] ?? 86400000;
  const at = event => iso(Number(event.target.value));
  return figure(history, activity, {
    marked: bucket => millis(bucket.from) <= millis(moment),
    below: h('input', {
      id: 'slider', type: 'range', min, max, step, value: millis(moment), 'aria-label': 'As of', 'aria-valuetext': spell(moment),
      oninput: event => passing(at(event)), onchange: event => chosen(at(event)),
    }),
  });
});
