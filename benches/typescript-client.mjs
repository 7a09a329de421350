// The official TypeScript client, as the benchmark's peer: typescript-client.mjs SERVER, where SERVER is
// a URL or a command as JSON. For each line `CALLS AT_ONCE` it makes that many calls, and prints its rate.
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';

const require = createRequire(new URL('../tests/', import.meta.url));
const { Client, StreamableHTTPClientTransport } = require('@modelcontextprotocol/client');
const { StdioClientTransport } = require('@modelcontextprotocol/client/stdio');

const server = JSON.parse(process.argv[2]);
const client = new Client({ name: 'peer', version: '1' }, { versionNegotiation: { mode: { pin: '2026-07-28' } } });
await client.connect(
  Array.isArray(server)
    ? new StdioClientTransport({ command: server[0], args: server.slice(1) })
    : new StreamableHTTPClientTransport(new URL(server)),
);

for await (const line of createInterface(process.stdin)) {
  const [calls, atOnce] = line.split(' ').map(Number);
  let left = calls;
  const work = async () => {
    while (left-- > 0) {
      const result = await client.callTool({ name: 'add', arguments: { a: 2, b: 3 } });
      if (result.content[0].text !== '5') throw new Error(`Not the sum: ${JSON.stringify(result)}`);
    }
  };
  const start = performance.now();
  await Promise.all(Array.from({ length: atOnce }, work));
  console.log((calls / (performance.now() - start)) * 1000);
}
await client.close();
