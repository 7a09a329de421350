// The recipes that take a bearer token from MCP_TOKEN.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { test } from 'node:test';
import { path, temporaryDirectory } from '../clients/servers.js';
import { checkEndpoint, checkHeadersArrive, framework, ping, post, recipe, serve } from './recipes.js';

const token = randomUUID();
const endpoint = {
  headers: { Authorization: `Bearer ${token}` },
  wrongHeaders: { Authorization: `Bearer ${token}0` },
  tool: 'who_am_i',
  result: { content: [{ type: 'text', text: 'assistant' }] },
};

function start(t, code, configuredToken) {
  const script = join(temporaryDirectory(t), 'index.php');
  writeFileSync(script, code);
  process.env.MCP_TOKEN = configuredToken;
  return serve(t, script);
}

const slim = () => `<?php
  require '${framework('slim')}/vendor/autoload.php';
  require '${path('Package/Support/load.php')}';
  // The tests' nginx names the script after the path, which Slim would take for a folder.
  $_SERVER['SCRIPT_NAME'] = '/index.php';
  $app = new Slim\\App();
  ${recipe('Slim or Mezzio')}
  $app->run();`;

test('a plain controller', async (t) => {
  await checkEndpoint(t, await start(t, recipe('A plain controller'), token), endpoint);
});

test('Slim', async (t) => {
  const url = await start(t, slim(), token);

  await checkEndpoint(t, url, endpoint);
  await checkHeadersArrive(t, url, endpoint.headers);
});

test('with no token set, nobody is served', async (t) => {
  const empty = { Authorization: 'Bearer ' };

  assert.equal((await post(await start(t, recipe('A plain controller'), ''), empty, ping)).status, 401);
  assert.equal((await post(await start(t, slim(), ''), empty, ping)).status, 500);
});
