import assert from 'node:assert/strict';
import { existsSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { clients, connect } from './clients.js';
import { listen, stdio, web } from './servers.js';

const file = `${process.env.ROXY_TEST_DATA}/github-tools/catalog.json`;
const skip = !existsSync(file) && 'ROXY_TEST_DATA does not name the data folder';

const entryPoints = {
  stdio: (t) => stdio(t, 'clients/fixtures/run.php'),
  'run() behind nginx': (t) => web(t, 'clients/fixtures/run.php'),
  'a handleRaw() controller': (t) => web(t, 'clients/fixtures/controller.php'),
  'listen()': (t) => listen(t, 'clients/fixtures/listen.php'),
};

/** A small value that is valid under one of the catalog's schemas. */
function example(schema) {
  const choice = (schema.oneOf ?? schema.anyOf)?.[0];
  if (choice) return example({ ...schema, oneOf: undefined, anyOf: undefined, ...choice });
  if ('const' in schema) return schema.const;
  if (schema.enum) return schema.enum[0];
  switch ([schema.type].flat()[0]) {
    case 'object':
      return Object.fromEntries((schema.required ?? []).map((name) => [name, example(schema.properties[name])]));
    case 'array':
      return Array.from({ length: schema.minItems ?? 1 }, () => example(schema.items));
    case 'number':
    case 'integer':
      return schema.minimum ?? 1;
    case 'boolean':
      return true;
    default:
      return 'ABC-123456';
  }
}

for (const kind of clients) {
  for (const [entryPoint, start] of Object.entries(entryPoints)) {
    test(`${kind.name} lists and calls the whole catalog through ${entryPoint}`, { skip }, async (t) => {
      const catalog = JSON.parse(readFileSync(file, 'utf8'));
      const client = await connect(t, kind, await start(t));

      const { tools } = await client.listTools();
      assert.equal(tools.length, 119);
      assert.deepEqual(tools, catalog);

      for (const { name, inputSchema } of tools) {
        const args = example(inputSchema);
        const result = await client.callTool({ name, arguments: args });
        assert.deepEqual(result.structuredContent, { tool: name, received: args }, JSON.stringify(result));
      }

      const refusal = await client.callTool({ name: 'add', arguments: { a: 'one' } });
      assert.equal(refusal.isError, true);
    });
  }
}
