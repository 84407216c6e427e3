// Addresses, of the page's views and of the server's routes. All are relative, so a proxy may add a prefix.

const TOKEN = 'annals.token';

function search(parameters = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== null);
  return given.length ? '?' + String(new URLSearchParams(given)).replaceAll('%3A', ':') : '';
}

export const link = (history, view, parameters) => `#/${encodeURIComponent(history.name)}/${view}${search(parameters)}`;

const route = (history, view, parameters) => `api/histories/${encodeURIComponent(history.name)}/${view}${search(parameters)}`;

export const hasToken = () => sessionStorage.getItem(TOKEN) !== null;

export const setToken = token => sessionStorage.setItem(TOKEN, token.replace(/[^!-~]/g, ''));

async function request(path, signal) {
  const headers = hasToken() ? {Authorization: 'Bearer ' + sessionStorage.getItem(TOKEN)} : {};
  const response = await fetch(path, {headers, signal}).catch(() => {
    throw new Error('Annals does not answer. Check that annals run is running');
  });
  if (!response.ok) {
    const body = await response.json().catch(() => ({error: `the server answered with ${response.status}`}));
    throw Object.assign(new Error(body.error), {status: response.status});
  }
  return response;
}

/** Of one history, or of all. A process that is frozen must not keep the page waiting. */
export const overview = async history =>
  (await request(history ? route(history, 'status') : 'api/histories', AbortSignal.timeout(15000))).json();

export const ask = async (history, view, parameters) => (await request(route(history, view, parameters))).json();

const LONGEST_NAME = 150;

/** Other keys or filters give another name. What a file's name cannot have is spelt by its code. */
function fileName(history, view, parameters) {
  const spelt = text => text.replace(/[^\p{L}\p{N}._-]/gu, found => `(${found.codePointAt(0).toString(16)})`);
  const parts = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== null).map(([name, value]) =>
    ['as_of', 'from', 'to', 'recorded_at'].includes(name) ? value.replaceAll(':', '') : name === 'key' ? value : `${name}_${value}`);
  const name = [history.name, view, ...parts].map(spelt).join('-');
  const hash = [...name].reduce((sum, character) => (sum * 31 + character.codePointAt(0)) >>> 0, 0).toString(16);
  return (new Blob([name]).size > LONGEST_NAME ? `${[...name].slice(0, LONGEST_NAME / 3).join('')}-${hash}` : name) + '.csv';
}

/** A plain link could not send the token, nor show an error. */
export async function download(history, view, parameters) {
  const file = await (await request(route(history, view + '.csv', parameters))).blob();
  const anchor = document.createElement('a');
  anchor.href = URL.createObjectURL(file);
  anchor.download = fileName(history, view, parameters);
  anchor.click();
  setTimeout(() => URL.revokeObjectURL(anchor.href), 60000);
}
