// Starts PHP servers for a test, and ends them with it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const php = process.env.ROXY_PHP ?? 'php';

/** The absolute path of a file, given from tests/. */
export const path = (file) => join(import.meta.dirname, '..', file);

export function temporaryDirectory(t) {
  const directory = mkdtempSync(join(tmpdir(), 'roxy-test-'));
  t.after(() => rmSync(directory, { recursive: true, force: true }));
  return directory;
}

/** How a client starts a script on stdio. `options` are named arguments for the fixture's Server. */
export function stdio(t, script, options = {}) {
  return {
    command: php,
    args: ['-d', `extension=${process.env.ROXY_EXTENSION}`, path(script)],
    env: { ...process.env, TMPDIR: temporaryDirectory(t), ROXY_OPTIONS: JSON.stringify(options) },
  };
}

/** Serves a script that calls run() behind nginx and PHP-FPM. */
export const web = (t, script, options) => serve(t, 'fastCgi', script, options);

/** Starts a script that calls listen(). */
export const listen = (t, script, options) => serve(t, 'listen', script, options);

async function serve(t, how, script, options = {}) {
  const args = [path('Process/Support/serve.php'), how, path(script), JSON.stringify(options)];
  const server = spawn(php, args, { stdio: ['pipe', 'pipe', 'inherit'] });
  const exited = once(server, 'exit');
  t.after(() => {
    server.stdin.end();
    return exited;
  });
  const [firstOutput] = await Promise.race([once(server.stdout, 'data'), exited]);
  return new URL(String(firstOutput).trim());
}
