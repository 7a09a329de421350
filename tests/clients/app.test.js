// The shop's view of its orders, in Chromium.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { test } from 'node:test';
import { buildSync } from 'esbuild';
import { chromium } from 'playwright-core';
import { path, temporaryDirectory, web } from './servers.js';

const NOTE = '<img src=x onerror="document.title=`hacked`"></td><script>document.title="hacked"</script> & <b>soon</b>';

async function openHost(t) {
  const { text } = buildSync({ entryPoints: [path('clients/fixtures/app-host.js')], bundle: true, write: false }).outputFiles[0];
  const site = createServer((request, response) => response.setHeader('content-type', 'text/html').end('<body>'));
  await once(site.listen(0, '127.0.0.1'), 'listening');
  const browser = await chromium.launch({ executablePath: execFileSync('which', ['chromium']).toString().trim() });
  t.after(() => browser.close().then(() => site.close()));
  const page = await browser.newPage();
  await page.goto(`http://127.0.0.1:${site.address().port}/`);
  await page.addScriptTag({ content: text });
  return page;
}

for (const stateless of [true, false]) {
  test(`the view shows a result and calls a tool back, ${stateless ? 'on 2026-07-28' : 'with the handshake'}`, async (t) => {
    process.env.SHOP_DATABASE = `${temporaryDirectory(t)}/shop.sqlite`;
    const [url, page] = await Promise.all([web(t, '../examples/shop/server.php'), openHost(t)]);
    const found = await page.evaluate((options) => showOrders(options), { url: url.href, note: NOTE, stateless });
    assert.deepEqual(found, { isApp: true, prefersBorder: true, appOnly: ['change_shipping'] });

    const view = page.frameLocator('iframe');
    const button = view.getByRole('button', { name: 'Ship express' });
    await button.waitFor();
    assert.deepEqual(await view.locator('td').allTextContents(), ['1', '1 × MUG', NOTE, '$9.00', 'standard', 'Ship express']);
    assert.equal(await view.locator('tbody :is(img, script, b)').count(), 0);
    assert.equal(await page.frames()[1].title(), 'Orders');

    await button.click();
    await view.getByRole('cell', { name: 'express', exact: true }).waitFor();
    assert.equal(await page.evaluate(() => storedShipping()), 'express');
  });
}
