// Installs a real WordPress site, with a database of its own, for the length of a test.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { path, temporaryDirectory } from '../clients/servers.js';
import { framework, serve } from './recipes.js';

/** Returns the socket of a MariaDB that has no network port and asks for no password. */
async function startDatabase(t) {
  let server;
  // Registered first, so that the server ends before its folder is removed.
  t.after(() => server?.kill('SIGKILL') && once(server, 'exit'));
  const folder = temporaryDirectory(t);
  const socket = join(folder, 'socket');
  server = spawn(
    '/usr/sbin/mariadbd',
    ['--no-defaults', `--datadir=${folder}`, `--socket=${socket}`, `--user=${userInfo().username}`, '--skip-networking', '--skip-grant-tables'],
    { stdio: ['ignore', 'ignore', 'pipe'] },
  );
  const log = [];
  for await (const line of createInterface({ input: server.stderr })) {
    log.push(line);
    if (line.includes('ready for connections')) {
      server.stderr.resume();
      return socket;
    }
  }
  throw new Error(`MariaDB did not start:\n${log.join('\n')}`);
}

/** Returns the site's URL and its users' application passwords, by login. */
export async function startWordPress(t, plugin) {
  const site = temporaryDirectory(t);
  cpSync(framework('wordpress'), site, { recursive: true });
  cpSync(path('recipes/site'), site, { recursive: true });
  writeFileSync(join(site, 'wp-content/mu-plugins/mcp.php'), plugin);
  process.env.DATABASE_SOCKET = await startDatabase(t);

  const passwords = execFileSync(process.env.ROXY_PHP, [join(site, 'set-up.php')], { encoding: 'utf8' });
  return { url: await serve(t, join(site, 'index.php')), passwords: JSON.parse(passwords) };
}
