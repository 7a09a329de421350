import assert from 'node:assert/strict';
import { test } from 'node:test';
import { clients } from '../clients/clients.js';
import { checkEndpoint, checkHeadersArrive, connectWith, ping, post, recipe } from './recipes.js';
import { startWordPress } from './wordpress.js';

const basic = (login, password) => ({ Authorization: `Basic ${btoa(`${login}:${password}`)}` });
const myDrafts = { name: 'my_drafts', arguments: {} };

test('WordPress', async (t) => {
  const site = await startWordPress(t, recipe('WordPress'));
  const url = new URL('/wp-json/mcp/v1/server', site.url);
  const as = (login) => basic(login, site.passwords[login]);

  await checkEndpoint(t, url, {
    headers: as('writer'),
    wrongHeaders: basic('writer', "writer's own password"),
    tool: 'my_drafts',
    result: { structuredContent: { titles: ['Café notes, by writer'] } },
  });
  await checkHeadersArrive(t, url, as('writer'));

  await t.test('gives each author only their own drafts', async (t) => {
    const client = await connectWith(t, clients[0], url, as('colleague'));

    assert.deepEqual((await client.callTool(myDrafts)).structuredContent, { titles: ['Café notes, by colleague'] });
  });

  await t.test('keeps the tool from a subscriber', async (t) => {
    const client = await connectWith(t, clients[0], url, as('reader'));

    assert.deepEqual((await client.listTools()).tools, []);
    await assert.rejects(client.callTool(myDrafts), /Forbidden/);
  });

  await t.test('streams the reply to a request for progress', async () => {
    const response = await post(url, as('writer'), { id: 1, method: 'tools/call', params: { ...myDrafts, _meta: { progressToken: 1 } } });

    assert.match(response.headers.get('Content-Type'), /^text\/event-stream/);
    assert.match(await response.text(), /^data: \{.*by writer.*\}\n\n$/m);
  });

  await t.test('answers without permalinks too, and leaves other routes alone', async () => {
    assert.equal((await post(new URL('/?rest_route=/mcp/v1/server', url), as('writer'), ping)).status, 200);
    const me = await fetch(new URL('/wp-json/wp/v2/users/me', url), { headers: as('writer') });
    assert.equal((await me.json()).name, 'writer');
  });
});
