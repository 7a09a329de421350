// Takes the recipes from the manual, and checks what all of them promise.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { relative } from 'node:path';
import { clients, connect } from '../clients/clients.js';
import { path, web } from '../clients/servers.js';

/** The PHP code under a heading of docs/recipes.md. */
export function recipe(heading) {
  const page = readFileSync(path('../docs/recipes.md'), 'utf8');
  return page.split(`\n## ${heading}\n`)[1].match(/^```php.*?\n(.*?)^```/ms)[1];
}

/** The folder of a real framework. */
export function framework(name) {
  const folder = execFileSync(path('frameworks/install'), [name], { encoding: 'utf8', stdio: ['ignore', 'pipe', 'inherit'] });
  return `${folder.trim()}/${name}`;
}

/** Serves a script, given by its absolute path, behind nginx and PHP-FPM. */
export const serve = (t, script) => web(t, relative(path('.'), script));

export function post(url, headers, message) {
  return fetch(url, {
    method: 'POST',
    headers: { 'Content-Type': 'application/json', Accept: 'application/json, text/event-stream', ...headers },
    body: JSON.stringify({ jsonrpc: '2.0', ...message }),
  });
}

export const ping = { id: 1, method: 'ping' };

export function connectWith(t, kind, url, headers, handlers) {
  class Http extends kind.Http {
    constructor() {
      super(url, { requestInit: { headers } });
    }
  }
  return connect(t, { ...kind, Http }, url, handlers);
}

/** `headers` authenticate the caller, and `wrongHeaders` nearly do. `result` is part of what `tool` must return. */
export async function checkEndpoint(t, url, { headers, wrongHeaders, tool, result }) {
  for (const kind of clients) {
    await t.test(`serves its tool to ${kind.name}`, async (t) => {
      const client = await connectWith(t, kind, url, headers);

      assert.deepEqual((await client.listTools()).tools.map(({ name }) => name), [tool]);
      assert.partialDeepStrictEqual(await client.callTool({ name: tool, arguments: {} }), result);
    });
  }

  await t.test('refuses missing and wrong credentials', async () => {
    assert.equal((await post(url, {}, ping)).status, 401);
    assert.equal((await post(url, wrongHeaders, ping)).status, 401);
  });

  await t.test('sends an empty object as {}', async () => {
    assert.equal(await (await post(url, headers, ping)).text(), '{"jsonrpc":"2.0","id":1,"result":{}}');
    assert.match(await (await post(url, headers, { id: 1, method: 'tools/list' })).text(), /"properties":\{\}/);
  });

  await t.test('answers a notification with 202, and GET with 405', async () => {
    const accepted = await post(url, headers, { method: 'notifications/initialized' });

    assert.deepEqual([accepted.status, await accepted.text()], [202, '']);
    assert.equal((await fetch(url, { headers: { ...headers, Accept: 'text/event-stream' } })).status, 405);
  });
}

/** What handleHttp() adds, provided that the recipe hands it every header. */
export async function checkHeadersArrive(t, url, headers) {
  await t.test('refuses a foreign origin', async () => {
    assert.equal((await post(url, { ...headers, Origin: 'https://elsewhere.example' }, ping)).status, 403);
  });

  await t.test('refuses a header that contradicts the body', async () => {
    assert.equal((await post(url, { ...headers, 'Mcp-Method': 'tools/list' }, ping)).status, 400);
  });
}
