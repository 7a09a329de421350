import assert from 'node:assert/strict';
import { test } from 'node:test';
import { setTimeout } from 'node:timers/promises';
import { clients, connect } from './clients.js';
import { listen, stdio, web } from './servers.js';

const text = async (client, name, args = {}) => (await client.callTool({ name, arguments: args })).content[0].text;

const options = { subscriptions: true };
const transports = {
  stdio: (t) => stdio(t, 'Process/fixtures/run.php', options),
  'run() behind nginx': (t) => web(t, 'Process/fixtures/run.php', options),
  'listen()': (t) => listen(t, 'Process/fixtures/listen.php', options),
};

for (const kind of clients) {
  for (const [transport, start] of Object.entries(transports)) {
    const open = async (t, handlers) => connect(t, kind, await start(t), handlers);

    test(`${kind.name} answers forms, sampling and roots over ${transport}`, async (t) => {
      const client = await open(t, {
        'elicitation/create': () => ({ action: 'accept', content: { name: 'Ada' } }),
        'sampling/createMessage': () => ({ role: 'assistant', content: { type: 'text', text: 'Roses' }, model: 'poet' }),
        'roots/list': () => ({ roots: [{ uri: 'file:///project' }] }),
      });

      assert.equal(await text(client, 'greet'), 'Hello, Ada');
      assert.equal(await text(client, 'two_rounds'), 'Ada and Ada');
      assert.equal(await text(client, 'ask_all'), 'Ada, Roses, file:///project');
    });

    test(`${kind.name} declines a form over ${transport}`, async (t) => {
      const client = await open(t, { 'elicitation/create': () => ({ action: 'decline' }) });

      assert.equal((await client.callTool({ name: 'greet', arguments: {} })).isError, true);
    });

    test(`${kind.name} goes on after a handler exits over ${transport}`, async (t) => {
      const client = await open(t);

      await assert.rejects(text(client, 'exit'));
      assert.equal(await text(client, 'echo', { text: 'next' }), 'next');
    });

    test(`${kind.name} hears of a changed resource over ${transport}`, async (t) => {
      const uri = 'note://watched';
      const updates = [];
      const client = await open(t, { 'notifications/resources/updated': ({ params }) => updates.push(params.uri) });
      await (kind.stateless ? client.listen({ resourceSubscriptions: [uri] }) : client.subscribeResource({ uri }));

      // A handshake client opens its GET stream in the background, and does not say when it is open.
      for (let tries = 0; updates.length === 0 && tries < 400; tries++) {
        await text(client, 'touch', { uri: 'note://other' });
        await text(client, 'touch', { uri });
        await setTimeout(25);
      }

      assert.deepEqual(new Set(updates), new Set([uri]));
    });
  }

  test(`${kind.name} connects to a script that printed before run()`, async (t) => {
    const client = await connect(t, kind, stdio(t, 'Process/fixtures/early-output.php'));

    assert.equal(await text(client, 'echo', { text: 'heard' }), 'heard');
  });
}
