import assert from 'node:assert/strict';
import { test } from 'node:test';
import { clients } from '../clients/clients.js';
import { checkEndpoint, checkHeadersArrive, connectWith, ping, post, recipe } from './recipes.js';
import { startWordPress } from './wordpress.js';

const basic = (login, password) => ({ Authorization: `Basic ${btoa(`${login}:${password}`)}` });
const myDrafts = { name: 'my_drafts', arguments: {} };

// One more tool, since the recipe's own reports nothing.
const withProgress = (plugin) =>
  plugin.replace(
    'return $server->tool(',
    `$server->tool('count', 'Counts.', ['type' => 'object'], function (array $arguments, CallContext $context) {
        $context->progress(1);
        return 'Counted for ' . wp_get_current_user()->user_login;
    }, authorize: fn (Principal $principal) => $principal->user->user_login === 'colleague');
    $&`,
  );

test('WordPress', async (t) => {
  const site = await startWordPress(t, withProgress(recipe('WordPress')));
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

  await t.test('streams the reply once a tool reports progress, with nothing of WordPress after it', async () => {
    const call = (name) => post(url, as('colleague'), { id: 1, method: 'tools/call', params: { name, _meta: { progressToken: 1 } } });
    const [silent, reporting] = [await call('my_drafts'), await call('count')];

    assert.match(JSON.stringify((await silent.json()).result), /by colleague/);
    assert.match(reporting.headers.get('Content-Type'), /^text\/event-stream/);
    assert.match(await reporting.text(), /^event: message\ndata: \{.*notifications\/progress.*\}\n\nevent: message\ndata: \{.*Counted for colleague.*\}\n\n$/);
  });

  await t.test('answers without permalinks too, and leaves other routes alone', async () => {
    assert.equal((await post(new URL('/?rest_route=/mcp/v1/server', url), as('writer'), ping)).status, 200);
    const me = await fetch(new URL('/wp-json/wp/v2/users/me', url), { headers: as('writer') });
    assert.equal((await me.json()).name, 'writer');
  });
});
