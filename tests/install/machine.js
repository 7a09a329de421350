// A throwaway copy of this machine, to install into.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { path, temporaryDirectory } from '../clients/servers.js';

export const checkout = path('..');

const canMount = spawnSync('unshare', ['--mount', 'true']).status === 0;

/** Options for a suite that uses Machine. */
export const needsRoot = { skip: !canMount && !process.env.ROXY_REQUIRE_ALL && 'Making a mount namespace needs root.' };

export class Machine {
  #layers;

  constructor(t) {
    this.#layers = temporaryDirectory(t);
    /** The working directory: empty, and outside the checkout. */
    this.folder = temporaryDirectory(t);
  }

  /** Runs shell commands, whose changes to the system only this machine's later commands see. */
  attempt(commands, variables = {}) {
    // What make tells its children must not reach the makes that are under test.
    const { MAKEFLAGS, MAKELEVEL, MFLAGS, PHP, ...inherited } = process.env;
    const composer = { COMPOSER_HOME: join(this.#layers, 'composer'), COMPOSER_ALLOW_SUPERUSER: '1', COMPOSER_NO_INTERACTION: '1' };
    return spawnSync('unshare', ['--mount', path('install/in-overlay'), this.#layers, commands], {
      cwd: this.folder,
      env: { ...inherited, ...composer, checkout, ...variables },
      encoding: 'utf8',
    });
  }

  /** Like attempt(), but the commands must succeed. Returns their output. */
  run(commands, variables) {
    const { status, stdout, stderr } = this.attempt(commands, variables);
    assert.equal(status, 0, `${commands}\n${stdout}${stderr}`);
    return stdout.trim();
  }

  write(file, text) {
    mkdirSync(join(this.folder, file, '..'), { recursive: true });
    writeFileSync(join(this.folder, file), text);
  }

  /** Which of the CLI and PHP-FPM load roxy. Neither may warn as it starts. */
  sapisWithRoxy() {
    return Object.entries({ cli: 'php', fpm: '/usr/sbin/php-fpm$(phpquery -V | head -n 1)' })
      .filter(([, program]) => {
        const modules = this.run(`${program} -m 2>&1`);
        assert.doesNotMatch(modules, /warning/i);
        return /^roxy$/m.test(modules);
      })
      .map(([sapi]) => sapi);
  }

  /** Runs the README's server as `php server.php`, and compares its reply with the README's. */
  assertReadmeExampleRuns() {
    const readme = readFileSync(join(checkout, 'README.md'), 'utf8');
    this.write('server.php', readme.match(/^```php\n(.*?)^```/ms)[1]);
    const [, request, reply] = readme.match(/^echo '(\{.*?\})'.*?^# (\{[^\n]*\})$/ms);
    assert.equal(this.run('echo "$request" | php server.php 2>&1', { request }), reply);
  }

  /** Starts a project that has no other repository. */
  addComposerRepository(type, url) {
    this.write('composer.json', '{"repositories": {"packagist.org": false}}');
    this.run('composer config repositories.roxy "$type" "$url"', { type, url });
  }

  /** Requires the Composer package, and calls a tool with a class from it. */
  assertComposerPackageWorks(constraint) {
    this.run('composer require "roxy/mcp:$constraint"', { constraint });
    this.run('php "$checkout/tests/install/use-package.php"');
  }
}
