// The official TypeScript clients against real Laravel and Symfony applications.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { test } from 'node:test';
import { clients, connect } from '../clients/clients.js';
import { path } from '../clients/servers.js';

const php = process.env.ROXY_PHP;

async function serve(t, framework) {
  const site = spawn(php, [path('Glue/Support/serve.php'), framework], { stdio: ['pipe', 'pipe', 'inherit'] });
  const exited = once(site, 'exit');
  t.after(() => {
    site.stdin.end();
    return exited;
  });
  const [firstOutput] = await Promise.race([once(site.stdout, 'data'), exited]);
  return JSON.parse(firstOutput);
}

/** A client that sends a bearer token. */
const bearing = (kind, token) => ({
  ...kind,
  Http: class extends kind.Http {
    constructor(url) {
      super(url, { requestInit: { headers: { Authorization: `Bearer ${token}` } } });
    }
  },
});

const answers = { 'elicitation/create': () => ({ action: 'accept', content: { word: 'yes' } }) };

async function actsAsAda(client) {
  const { tools } = await client.listTools();
  assert.ok(tools.some((tool) => tool.name === 'refund'));
  const order = await client.callTool({ name: 'find_order', arguments: { id: 1 } });
  assert.deepEqual(order.structuredContent, { id: 1, status: 'paid' });
  const confirmed = await client.callTool({ name: 'confirm' });
  assert.equal(confirmed.content[0].text, 'ada said yes.');
}

for (const [framework, ada] of Object.entries({ laravel: '1', symfony: 'ada' })) {
  test(framework, async (t) => {
    const site = await serve(t, framework);
    const url = new URL(site.url);

    for (const kind of clients) {
      await t.test(`${kind.name} over HTTP`, async (t) => {
        await actsAsAda(await connect(t, bearing(kind, 'ada-token'), url, answers));

        const bob = await connect(t, bearing(kind, 'bob-token'), url);
        assert.equal((await bob.callTool({ name: 'find_order', arguments: { id: 1 } })).isError, true);

        const stranger = async () => (await connect(t, bearing(kind, 'wrong'), url)).listTools();
        await assert.rejects(stranger, (error) => /401|unauth/i.test(`${error.status ?? error.code} ${error.message}`));
      });

      await t.test(`${kind.name} on stdio`, async (t) => {
        const script = join(site.root, 'console.php');
        const args = ['-d', `extension=${process.env.ROXY_EXTENSION}`, script, 'roxy:stdio', `--user=${ada}`, `--url=${url}`];
        await actsAsAda(await connect(t, kind, { command: php, args }, answers));
      });
    }
  });
}
