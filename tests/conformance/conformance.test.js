// Runs the official suite once for each revision and entry point, and reports each of its scenarios as a test.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { test } from 'node:test';
import { listen, path, temporaryDirectory, web } from '../clients/servers.js';

// The required scenarios, plus the unscored ones, ten of which are the tasks extension's.
const scenarioCounts = { '2026-07-28': 37 + 13, '2025-11-25': 30 + 3 };

const runs = Object.entries({ 'run() behind nginx': web, 'listen()': listen }).flatMap((entryPoint) =>
  Object.entries(scenarioCounts).map((revision) => [...entryPoint, ...revision]),
);

for (const [entryPoint, start, revision, count] of runs) {
  test(`conformance to ${revision} through ${entryPoint}`, async (t) => {
    const url = await start(t, 'conformance/server.php');
    const output = temporaryDirectory(t);
    const args = ['server', '--url', url.href, '--requirements', revision, '--output-dir', output];
    const failure = await new Promise((resolve) => execFile(path('node_modules/.bin/conformance'), args, resolve));

    // The exit code ignores unscored scenarios, so the checks themselves are read.
    const scenarios = readdirSync(output);
    for (const folder of scenarios) {
      await t.test(folder.replace(/^server-|-\d{4}-\d\d-\d\dT.*$/g, ''), () => {
        const checks = JSON.parse(readFileSync(`${output}/${folder}/checks.json`, 'utf8'));
        // A warning is a SHOULD of the specification that is not met.
        const faults = checks.filter(({ status }) => status === 'FAILURE' || status === 'WARNING');
        assert.deepEqual(faults.map((check) => `${check.id}: ${check.errorMessage ?? check.description}`), []);
        assert.notEqual(checks.length, 0);
      });
    }

    assert.equal(scenarios.length, count);
    assert.ifError(failure);
  });
}
