// Runs client.php through the official suite once for each revision, and reports each scenario as a test.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { globSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { path, stdio, temporaryDirectory } from '../clients/servers.js';

// Unscored extensions that the client does not implement.
const unsupported = /^auth\/(client-credentials-jwt|enterprise-managed-authorization|dpop|dpop-nonce|wif-jwt-bearer)$/;

// The required scenarios, plus client credentials and the preservation of schemas.
const scenarioCounts = { '2026-07-28': 32 + 2, '2025-11-25': 18 + 2 };

for (const [revision, count] of Object.entries(scenarioCounts)) {
  test(`the client's conformance to ${revision}`, async (t) => {
    const client = stdio(t, 'conformance/client.php');
    const output = temporaryDirectory(t);
    const command = [client.command, ...client.args].join(' ');
    const args = ['client', '--command', command, '--requirements', revision, '--output-dir', output];
    const failure = await new Promise((resolve) =>
      execFile(path('node_modules/.bin/conformance'), args, { maxBuffer: Infinity }, resolve),
    );

    const scenarios = globSync('**/checks.json', { cwd: output })
      .map((file) => ({ file, name: file.replace(/-\d{4}-\d\d-\d\dT.*$/, '') }))
      .filter(({ name }) => !unsupported.test(name));
    for (const { file, name } of scenarios) {
      await t.test(name, () => {
        const checks = JSON.parse(readFileSync(`${output}/${file}`, 'utf8'));
        // A warning is a SHOULD of the specification that is not met.
        const faults = checks.filter(({ status }) => status === 'FAILURE' || status === 'WARNING');
        assert.deepEqual(faults.map((check) => `${check.id}: ${check.errorMessage ?? check.description}`), []);
        assert.ok(checks.some(({ status }) => status === 'SUCCESS'));
      });
    }

    assert.equal(scenarios.length, count);
    assert.ifError(failure);
  });
}
