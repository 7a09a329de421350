// The client is given only the server's URL: it finds the issuer, registers, and gets its own token.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { test } from 'node:test';
import { redirectUrl, signIn, startAuthorizationServer } from './authorization-server.js';
import { clients, connect } from './clients.js';
import { listen, web } from './servers.js';

async function freeAddress() {
  const socket = createServer().listen(0, '127.0.0.1');
  await once(socket, 'listening');
  const { port } = socket.address();
  await once(socket.close(), 'close');
  return `127.0.0.1:${port}`;
}

const script = 'clients/fixtures/oauth.php';
const transports = {
  'run() behind nginx': (t, issuer) => web(t, script, { issuer }),
  'listen()': async (t, issuer) => listen(t, script, { issuer, address: await freeAddress() }),
};

/** What an application keeps for the client between the steps of the flow. */
function credentialStore() {
  const store = {
    redirectUrl,
    clientMetadata: {
      redirect_uris: [redirectUrl],
      grant_types: ['authorization_code'],
      token_endpoint_auth_method: 'none',
    },
    redirectToAuthorization: (url) => void (store.authorizationUrl = url),
  };
  for (const name of ['clientInformation', 'tokens', 'codeVerifier', 'discoveryState']) {
    let saved;
    store[name] = () => saved;
    store[`save${name[0].toUpperCase()}${name.slice(1)}`] = (value) => void (saved = value);
  }
  return store;
}

for (const kind of clients) {
  for (const [name, start] of Object.entries(transports)) {
    test(`${kind.name} signs in, calls a protected tool and steps up its scope over ${name}`, async (t) => {
      const url = await start(t, await startAuthorizationServer(t));
      const authProvider = credentialStore();
      let transport;
      const Http = function (address) {
        return (transport = new kind.Http(address, { authProvider }));
      };
      const open = () => connect(t, { ...kind, Http }, url);
      const authorize = async () => {
        assert.equal(authProvider.authorizationUrl.searchParams.get('resource'), url.href);
        const answer = await signIn(authProvider.authorizationUrl, 'owner');
        await transport.finishAuth(answer.get('code'), answer.get('iss'));
      };

      await assert.rejects(open(), /Unauthorized/);
      await authorize();
      const client = await open();
      const call = async (name) => (await client.callTool({ name, arguments: {} })).structuredContent;
      const listed = async () => (await client.listTools()).tools.map((tool) => tool.name).sort();

      assert.deepEqual(await call('who_am_i'), { id: 'owner', scopes: ['read'] });
      assert.deepEqual(await listed(), ['who_am_i']);

      await assert.rejects(call('erase'), /Unauthorized/);
      await authorize();

      assert.deepEqual((await call('erase')).scopes.sort(), ['read', 'write']);
      assert.deepEqual(await listed(), ['erase', 'who_am_i']);
    });
  }
}
