// Builds and installs from source as a user would. ROXY_EXTENSION is what `make build` gave.
import assert from 'node:assert/strict';
import { join } from 'node:path';
import { describe, test } from 'node:test';
import { Machine, needsRoot } from './machine.js';

/** As under sudo, where the user's Rust is out of reach. */
const withoutCargo = { PATH: '/usr/sbin:/usr/bin:/sbin:/bin' };

describe('from source', needsRoot, () => {
  test('a clone installs with `make install`, and again through phpize', (t) => {
    const machine = new Machine(t);
    machine.run('git clone --quiet "file://$checkout" roxy && git -C roxy switch --quiet --force-create main');

    machine.run('cd roxy && make install');
    assert.deepEqual(machine.sapisWithRoxy(), ['cli', 'fpm']);
    machine.assertReadmeExampleRuns();
    machine.addComposerRepository('vcs', `file://${join(machine.folder, 'roxy')}`);
    machine.assertComposerPackageWorks('@dev');

    machine.run('cd roxy && make uninstall');
    assert.deepEqual(machine.sapisWithRoxy(), []);
    machine.run('cd roxy && make install', withoutCargo);
    assert.deepEqual(machine.sapisWithRoxy(), ['cli', 'fpm']);

    machine.run('cd roxy && make uninstall && phpize && ./configure && make && make install');
    machine.run('cmp roxy/target/roxy.so "$(php-config --extension-dir)/roxy.so"');
    assert.equal(machine.run('git -C roxy status --short'), '');
  });

  test('the PIE package gives the binary that `make build` does', (t) => {
    const machine = new Machine(t);
    machine.run('"$checkout/packaging/pack-sources" php . && unzip -q php_roxy-*-src.zip && mv php_roxy-*-src source');

    machine.run('cd source && phpize && ./configure --with-php-config="$(command -v php-config)" && make -j2');
    machine.run('cd source && make install DESTDIR=$PWD/staged && test -f "staged$(php-config --extension-dir)/roxy.so"');
    machine.run('cd source && make install', withoutCargo);

    machine.run('cmp "$ROXY_EXTENSION" "$(php-config --extension-dir)/roxy.so"');
    assert.deepEqual(machine.sapisWithRoxy(), []);
    machine.run('echo extension=roxy.so >"$(php-config --ini-dir)/roxy.ini"');
    machine.assertReadmeExampleRuns();
  });
});
