// The official TypeScript clients behind one shape, so that one test runs on all of them.
import * as v2 from '@modelcontextprotocol/client';
import { StdioClientTransport as StdioV2 } from '@modelcontextprotocol/client/stdio';
import { Client as ClientV1 } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as StdioV1 } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport as HttpV1 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import * as types from '@modelcontextprotocol/sdk/types.js';

// Version 1 names a method by its schema, where version 2 takes the name.
const schemas = {
  'elicitation/create': types.ElicitRequestSchema,
  'sampling/createMessage': types.CreateMessageRequestSchema,
  'roots/list': types.ListRootsRequestSchema,
  'notifications/resources/updated': types.ResourceUpdatedNotificationSchema,
};

const version2 = { Client: v2.Client, Stdio: StdioV2, Http: v2.StreamableHTTPClientTransport, key: (method) => method };

export const clients = [
  { name: 'client 2 on 2026-07-28', ...version2, stateless: true },
  { name: 'client 2 with the handshake', ...version2 },
  { name: 'sdk 1', Client: ClientV1, Stdio: StdioV1, Http: HttpV1, key: (method) => schemas[method] },
];

/**
 * Connects to a URL or a stdio command.
 * `handlers` answer the server's requests and notifications, by method.
 */
export async function connect(t, kind, server, handlers = {}) {
  const client = new kind.Client(
    { name: 'test', version: '1.0.0' },
    {
      capabilities: { elicitation: { form: {} }, sampling: {}, roots: {} },
      ...(kind.stateless && { versionNegotiation: { mode: { pin: '2026-07-28' } } }),
    },
  );
  for (const [method, handler] of Object.entries(handlers)) {
    const register = method.startsWith('notifications/') ? 'setNotificationHandler' : 'setRequestHandler';
    client[register](kind.key(method), handler);
  }
  t.after(() => client.close());
  await client.connect(server instanceof URL ? new kind.Http(server) : new kind.Stdio(server));
  return client;
}
