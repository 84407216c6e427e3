// Times stay the server's text, since a Date would lose their microseconds. Numbers are only for drawing.

export const millis = iso => iso.endsWith('infinity') ? (iso.startsWith('-') ? -Infinity : Infinity) : Date.parse(iso);

export const iso = number => new Date(number).toISOString().replace('.000Z', 'Z');

export const spell = time => time.replace(/(\d)T/, '$1 ').replace(/Z$/, '').replace(/(\.\d{3})000$/, '$1');

export const second = time => spell(time).slice(0, 19);

/** The whole second that is a microsecond after the time, or null. */
export const justAfter = time => time.endsWith('.999999Z') ? iso(millis(time) + 1) : null;

/** The microsecond before a whole second. */
export const justBefore = time => iso(millis(time) - 1).replace('Z', '999Z');

const UNITS = [['y', 31557600000], ['d', 86400000], ['h', 3600000], ['min', 60000], ['s', 1000], ['ms', 1]];

/** In its two largest units. */
export function duration(length) {
  const first = UNITS.findIndex(([, size]) => length >= size);
  if (first < 0 || !Number.isFinite(length)) {
    return first < 0 ? 'under 1 ms' : 'ever';
  }
  const [[name, size], [nextName, nextSize] = []] = UNITS.slice(first);
  const rest = size > 1000 ? Math.floor(length % size / nextSize) : 0;
  return `${Math.floor(length / size)} ${name}` + (rest ? ` ${rest} ${nextName}` : '');
}
