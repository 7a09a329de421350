import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { test } from 'node:test';
import { promisify } from 'node:util';
import { path, stdio, temporaryDirectory, web } from './servers.js';

const example = '../examples/library.php';

const transports = {
  stdio: (t) => ({ ...stdio(t, example), env: {} }),
  HTTP: async (t) => ({ type: 'streamable-http', url: await web(t, example) }),
};

for (const [transport, start] of Object.entries(transports)) {
  for (const era of ['legacy', 'modern']) {
    test(`the Inspector lists and calls the example over ${transport} in the ${era} era`, async (t) => {
      // The Inspector keeps its settings in the home folder.
      const home = temporaryDirectory(t);
      const config = `${home}/servers.json`;
      writeFileSync(config, JSON.stringify({ mcpServers: { library: await start(t) } }));
      const inspect = async (...args) => {
        const { stdout } = await promisify(execFile)(
          path('node_modules/.bin/mcp-inspector'),
          ['--cli', '--config', config, '--server', 'library', '--protocol-era', era, '--method', ...args],
          { env: { ...process.env, HOME: home } },
        );
        return JSON.parse(stdout);
      };

      const { tools } = await inspect('tools/list');
      assert.deepEqual(tools.map(({ name }) => name), ['search_books']);

      const result = await inspect('tools/call', '--tool-name', 'search_books', '--tool-arg', 'query=austen');
      assert.equal(result.content[0].text, 'Found: Emma, Persuasion');
    });
  }
}
