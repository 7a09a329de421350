// roxy's own client against other people's servers: server-everything, and oidc-provider for OAuth.
import assert from 'node:assert/strict';
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { redirectUrl, signIn, startAuthorizationServer } from './authorization-server.js';
import { path, stdio, web } from './servers.js';

const everything = path('node_modules/@modelcontextprotocol/server-everything/dist/index.js');

async function overHttp(t) {
  const socket = createServer().listen(0);
  await once(socket, 'listening');
  const { port } = socket.address();
  await once(socket.close(), 'close');
  const options = { env: { ...process.env, PORT: port }, stdio: ['ignore', 'ignore', 'pipe'] };
  const server = spawn(process.execPath, [everything, 'streamableHttp'], options);
  t.after(() => server.kill());
  for await (const line of createInterface(server.stderr)) if (line.includes('listening')) break;
  return `http://127.0.0.1:${port}/mcp`;
}

function php(t, script, ...words) {
  const { command, args, env } = stdio(t, script);
  return promisify(execFile)(command, [...args, ...words], { env });
}

for (const [name, start] of Object.entries({ stdio: () => [process.execPath, everything], HTTP: overHttp })) {
  test(`the PHP client uses server-everything over ${name}`, async (t) => {
    const { stdout } = await php(t, 'clients/fixtures/everything.php', JSON.stringify(await start(t)));
    const { results, ...seen } = JSON.parse(stdout);

    assert.deepEqual([seen.info.name, seen.info.protocolVersion], ['mcp-servers/everything', '2025-11-25']);
    assert.ok(seen.tools.includes('echo') && seen.prompts.includes('simple-prompt'));
    assert.equal(seen.templates.length, 2);
    assert.match(seen.resource.text, /Everything/);
    assert.match(seen.prompt[0].content.text, /Oslo/);
    assert.deepEqual(seen.completion, ['Alice']);

    assert.deepEqual(Object.keys(results).filter((key) => results[key].isError), ['invalid']);
    assert.equal(results.sum.text, 'The sum of 2 and 3 is 5.');
    assert.ok(results.image.content.some((block) => block.mimeType === 'image/png'));
    assert.deepEqual(results.structured.structured, JSON.parse(results.structured.text));
    assert.match(results.form.text, /Name: Ada/);
    assert.match(results.sample.text, /Sampled 9/);
    assert.match(results.roots.text, /file:\/\/\/project/);
    assert.deepEqual(seen.progress, ['1/3', '2/3', '3/3']);

    // This tool runs only as a task, and asks a question on the way.
    assert.match(results.stages.text, /Research Report: python \(snake\)/);
    assert.notEqual(seen.stages.length, 0);

    assert.equal(seen.change, seen.resource.uri);
    assert.ok(seen.logs.some((data) => /Subscribe/.test(data)));
  });

  test(`the command calls server-everything over ${name}`, async (t) => {
    const server = await start(t);
    const words = ['get-sum', 'a=2', 'b=3'];
    const line = name === 'HTTP' ? [server, ...words] : [...words, '--', ...server];

    assert.equal((await php(t, '../bin/roxy', 'call', ...line)).stdout, 'The sum of 2 and 3 is 5.\n');
  });
}

test('the PHP client registers with oidc-provider, signs in and steps up its scope', async (t) => {
  const url = await web(t, 'clients/fixtures/oauth.php', { issuer: await startAuthorizationServer(t) });
  const { command, args, env } = stdio(t, 'clients/fixtures/sign-in.php');
  const client = spawn(command, [...args, url.href, redirectUrl], { env, stdio: ['pipe', 'pipe', 'inherit'] });
  t.after(() => client.kill());

  const lines = [];
  for await (const line of createInterface(client.stdout)) {
    lines.push(line);
    if (line.startsWith('http')) client.stdin.write(`${redirectUrl}?${await signIn(line, 'owner')}\n`);
  }

  assert.deepEqual(JSON.parse(lines.pop()), [
    { id: 'owner', scopes: ['read'] },
    { id: 'owner', scopes: ['read', 'write'] },
  ]);
  assert.deepEqual(lines.map((line) => new URL(line).searchParams.get('scope')), ['read', 'read write']);
});
