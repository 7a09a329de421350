// Packs the extension under test as `make dist` does, and installs each package as a user would. Nothing is compiled.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, before, describe, test } from 'node:test';
import { Machine, checkout, needsRoot } from './machine.js';

const { ROXY_PHP: php, ROXY_EXTENSION: extension } = process.env;

describe('the packages', needsRoot, () => {
  let dist;

  before(() => {
    dist = process.env.dist = mkdtempSync(join(tmpdir(), 'roxy-dist-'));
    execFileSync(join(checkout, 'packaging/pack-sources'), [php, dist]);
    execFileSync(join(checkout, 'packaging/pack-binaries'), [php, extension, dist]);
  });
  after(() => rmSync(dist, { recursive: true }));

  function withPrebuiltArchive(t) {
    const machine = new Machine(t);
    machine.run('unzip -q "$dist"/php_roxy-*_php*.zip -d prebuilt');
    return machine;
  }

  function addComposerPackage(machine) {
    machine.run('unzip -q "$dist"/roxy-mcp-*.zip -d packages');
    machine.addComposerRepository('path', 'packages/*');
  }

  function assertNoTrace(machine) {
    assert.equal(machine.run('find /etc/php /usr/lib/php /var/lib/php -name "*roxy*"'), '');
  }

  test('are named by the version that the extension reports', () => {
    const report = 'echo phpversion("roxy"), " ", PHP_MAJOR_VERSION, ".", PHP_MINOR_VERSION;';
    const [version, phpVersion] = String(execFileSync(php, ['-d', `extension=${extension}`, '-r', report])).split(' ');
    const [debianArch, pieArch] = { x64: ['amd64', 'x86_64'], arm64: ['arm64', 'arm64'] }[process.arch];

    assert.deepEqual(readdirSync(dist).sort(), [
      `php${phpVersion}-roxy_${version}_${debianArch}.deb`,
      `php_roxy-${version}-src.zip`,
      `php_roxy-${version}_php${phpVersion}-${pieArch}-linux-glibc.zip`,
      `roxy-mcp-${version}.zip`,
    ]);
  });

  test('the .deb enables roxy for every SAPI, and leaves nothing when purged', (t) => {
    const machine = new Machine(t);
    assert.deepEqual(machine.sapisWithRoxy(), []);

    machine.run('dpkg --install "$dist"/*.deb');
    assert.deepEqual(machine.sapisWithRoxy(), ['cli', 'fpm']);
    machine.assertReadmeExampleRuns();
    addComposerPackage(machine);
    machine.assertComposerPackageWorks('*');

    const name = machine.run('dpkg-deb --field "$dist"/*.deb Package');
    machine.run(`dpkg --remove ${name}`);
    assert.deepEqual(machine.sapisWithRoxy(), []);
    machine.run('dpkg --install "$dist"/*.deb');
    assert.deepEqual(machine.sapisWithRoxy(), ['cli', 'fpm']);
    machine.run(`dpkg --purge ${name}`);
    assertNoTrace(machine);
  });

  test('the prebuilt archive installs, upgrades and removes roxy', (t) => {
    const machine = withPrebuiltArchive(t);

    machine.run('umask 077; prebuilt/install.sh; prebuilt/install.sh');
    assert.deepEqual(machine.sapisWithRoxy(), ['cli', 'fpm']);
    machine.run('setpriv --reuid nobody php --ri roxy');
    machine.assertReadmeExampleRuns();
    machine.run('"$checkout/packaging/smoke-test"');
    assert.match(machine.run('cat prebuilt/THIRD-PARTY-LICENSES'), /\bserde_json \d.*Permission is hereby granted/s);

    machine.run('prebuilt/install.sh --remove');
    assert.deepEqual(machine.sapisWithRoxy(), []);
    assertNoTrace(machine);
  });

  test('a PHP with a folder of ini files gets one more', (t) => {
    const machine = withPrebuiltArchive(t);
    const variables = { PHP_INI_SCAN_DIR: join(machine.folder, 'ini files') };

    machine.run('prebuilt/install.sh && php --ri roxy', variables);

    assert.equal(machine.run('cat "ini files/roxy.ini"'), 'extension=roxy.so');
  });

  test('a PHP with only a php.ini gets one line in it, and keeps the others', (t) => {
    const machine = withPrebuiltArchive(t);
    machine.write('php.ini', 'precision=9');
    const variables = { PHP_INI_SCAN_DIR: '', PHPRC: machine.folder };

    machine.run('prebuilt/install.sh && prebuilt/install.sh && php --ri roxy', variables);
    assert.equal(machine.run('cat php.ini'), 'precision=9\nextension=roxy.so');

    machine.run('prebuilt/install.sh --remove', variables);
    assert.equal(machine.run('cat php.ini'), 'precision=9');
  });

  test('DESTDIR gets the files, and the system none', (t) => {
    const machine = withPrebuiltArchive(t);

    machine.run('DESTDIR=$PWD/staged prebuilt/install.sh');

    assert.match(
      machine.run('find staged -type f | sort'),
      /^staged\/etc\/php\/[\d.]+\/mods-available\/roxy\.ini\nstaged\/usr\/lib\/php\/\d+\/roxy\.so$/,
    );
    assertNoTrace(machine);
  });

  test('a file that this PHP cannot load is not installed', (t) => {
    const machine = withPrebuiltArchive(t);
    machine.write('prebuilt/roxy.so', 'for another platform');

    const { status, stderr } = machine.attempt('prebuilt/install.sh');

    assert.equal(status, 1);
    assert.match(stderr, /php cannot load prebuilt\/roxy\.so: .*Unable to load/s);
    assertNoTrace(machine);
  });

  test('the Composer package is glue and stubs, and needs only PHP and the extension', (t) => {
    const machine = new Machine(t);
    machine.run('unzip -q "$dist"/roxy-mcp-*.zip && mv roxy-mcp-* package');

    const folders = machine.run('ls -d package/*/ | xargs -n 1 basename').split('\n');
    assert.deepEqual(folders.filter((folder) => folder !== 'bin'), ['php', 'stubs']);
    assert.equal(machine.run('find package -name "*.rs" -o -name "Cargo.*" -o -name "*Test.php"'), '');
    assert.deepEqual(Object.keys(JSON.parse(machine.run('cat package/composer.json')).require), ['php', 'ext-roxy']);
    machine.run('composer validate --strict --no-check-version package/composer.json');
  });

  test('Composer refuses the package without the extension, and an analyser finds its stubs', (t) => {
    const machine = new Machine(t);
    addComposerPackage(machine);
    assert.match(machine.attempt('composer require "roxy/mcp:*"').stderr, /requires ext-roxy \* -> it is missing/);

    machine.run('composer require --ignore-platform-req ext-roxy "roxy/mcp:*"');
    machine.write('mago.toml', '[source]\npaths = ["src"]\nincludes = ["vendor"]\n');
    machine.write('src/server.php', '<?php\n\nnew Petstack\\Roxy\\Server(name: 5);\n');
    const { stdout } = machine.attempt('ROXY_MAGO_WORKSPACE=$PWD "$checkout/scripts/mago" analyze --reporting-format short');
    assert.match(stdout, /invalid-argument.*Petstack\\Roxy\\Server::__construct.*string/i);
  });

  test('./configure names a missing tool', (t) => {
    const machine = new Machine(t);
    machine.run('unzip -q "$dist"/php_roxy-*-src.zip && cd php_roxy-* && phpize');

    const { status, stderr } = machine.attempt('cd php_roxy-* && mkdir bin && ln -s /usr/bin/* bin && rm -f bin/cargo && PATH=$PWD/bin ./configure');

    assert.equal(status, 1);
    assert.match(stderr, /there is no cargo on PATH\. Install Rust [\d.]+ or later/);
  });
});
