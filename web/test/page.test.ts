import assert from 'node:assert/strict';
import { request } from 'node:http';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import type { Page } from 'playwright-core';
import { addProbe, ask, becomes, eventually, rowsOf, says, showView, startServer, withPage } from './support/page';
import { eventTrace, graphTrace, hostileTask, hostileText, line, profileTrace, programTrace } from './support/traces';
import { attempt, checkout, launchChromium, scratchFile } from './support/zond';

const browser = await launchChromium();
after(() => browser.close());

// A target whose connection fails, so that nothing here comes near this machine's kernel.
const deadTarget = ['--via', 'false'];

const command = (page: Page) => page.getByLabel('Command line').textContent();

function statusOf(address: string, path: string, headers: Record<string, string> = {}, method = 'GET') {
  const { port, pathname } = new URL(address);
  const options = { host: '127.0.0.1', port, path: path.startsWith('/') ? path : pathname + path, headers, method };
  return new Promise<number | undefined>((resolve, reject) => {
    request({ ...options, agent: false }, (response) => resolve(response.resume().statusCode))
      .on('error', reject)
      .end();
  });
}

test('Page.CountsSortAndLeadToTheOtherViews', () =>
  withPage(browser, [graphTrace], async (page) => {
    await page.getByRole('treegrid').waitFor();
    await showView(page, 'count');
    await page.getByRole('button', { name: 'Time', exact: true }).click();
    const rows = ['vfs_read 2 200 µs', 'ext4_read 2 100 µs', 'copy_page 2 60.0 µs', 'rw_verify_area 2 40.0 µs'];
    await becomes(() => rowsOf(page, 0, 2, 4), rows);
    await page.getByRole('listitem', { name: '65.5 µs to 131 µs: 2 hits, 100.0%' }).waitFor();
    await page.getByRole('button', { name: 'Time' }).first().click();
    await becomes(() => rowsOf(page, 0, 2, 4), rows.reverse());
    await page.getByRole('button', { name: 'Avg' }).first().click();
    await becomes(() => rowsOf(page, 0, 2, 4), rows.reverse());
    await becomes(() => command(page), `zond count -i ${graphTrace}`);

    await page.getByRole('button', { name: 'graph ext4_read' }).click();
    await becomes(() => page.locator('.flame [title]').allTextContents(), ['vfs_read', 'ext4_read', 'copy_page']);
    await showView(page, 'count');
    await page.getByRole('link', { name: 'events of rw_verify_area' }).click();
    await eventually(async () => assert.match((await rowsOf(page, 4)).join('\n'), /^(.*rw_verify_area.*\n?){4}$/));
  }));

test('Page.OpensTheTextOfPerf', () => {
  const sample = (time: string, name: string) =>
    `app 7 ${time}: 250000 cpu-clock:\n\t401136 ${name}+0x6 (/bin/app)\n\t401200 main+0x9 (/bin/app)\n\n`;
  const file = scratchFile('perf.txt', sample('1.000000', 'spin') + sample('1.000250', 'rest'));
  return withPage(browser, [file], async (page) => {
    await showView(page, 'count');
    await becomes(() => rowsOf(page, 0, 2), ['cpu-clock 2']);
    await showView(page, 'graph');
    const width = async (name: string) =>
      (await page.locator('.flame').getByText(name, { exact: true }).boundingBox())?.width ?? 0;
    await becomes(async () => Math.round((await width('main')) / (await width('spin'))), 2);
  });
});

test('Page.CountsByCpu', () =>
  withPage(browser, [eventTrace], async (page) => {
    await page.getByRole('radio', { name: 'by CPU' }).check();
    await page.getByRole('searchbox').fill('c');
    await becomes(
      () => rowsOf(page, 0, 1, 2),
      ['tracing_mark_write 0 7', 'sched_switch 0 3', 'sched_waking 0 1', 'kmalloc 1 2'],
    );
    await says(page, '.losses', /^12 events lost$/);
  }));

test('Page.TreeFoldsAndFlameZoomsByKeyboard', () =>
  withPage(browser, [graphTrace], async (page) => {
    const tree = ['vfs_read 200 µs 60.0 µs', 'ext4_read 100 µs 40.0 µs', 'copy_page 60.0 µs 60.0 µs'];
    await becomes(() => rowsOf(page, 0, 2, 5), [...tree, 'rw_verify_area 40.0 µs 40.0 µs']);
    const width = async (name: string) => (await page.locator('.flame').getByText(name).boundingBox())?.width ?? 0;
    const share = async () => ((await width('copy_page')) / (await width('vfs_read'))).toFixed(2);
    assert.equal(await share(), '0.30');

    for (const key of ['ArrowDown', 'ArrowDown', 'ArrowLeft', 'Enter']) await page.getByRole('treegrid').press(key);
    await becomes(() => rowsOf(page, 0), ['vfs_read', 'ext4_read', 'rw_verify_area']);
    await becomes(share, '0.60');
    await page.keyboard.press('Escape');
    await becomes(share, '0.30');
    await page.keyboard.press('4');
    await page.getByRole('grid', { name: 'Timeline' }).waitFor();
  }));

test('Page.ShowsAProfileAsAFlameGraph', () =>
  withPage(browser, [profileTrace], async (page) => {
    const box = (name: string) => page.locator('.flame').getByText(name, { exact: true });
    const width = async (name: string) => (await box(name).boundingBox())?.width ?? 0;
    await becomes(async () => Math.round((49 * (await width('three_tenths'))) / (await width('main'))), 13);
  }));

test('Page.ShowsAProgramsGraph', () =>
  withPage(browser, [programTrace], async (page) => {
    await page.locator('.flame').getByText('handle', { exact: true }).waitFor();
    await page.getByRole('treegrid').getByText('parse', { exact: true }).waitFor();
    await showView(page, 'count');
    await page.getByRole('row').filter({ hasText: 'fib' }).getByText('15', { exact: true }).waitFor();
  }));

test('Page.FlameSaysWhatIsTooNarrow', () => {
  const calls = ' 0)               |  common() {\n 0)   1.000 us    |    rare();\n 0) $ 9000000 us  |  }\n';
  return withPage(browser, [scratchFile('rare.txt', calls)], (page) =>
    says(page, '.flame [role=note]', /^Too narrow to draw: 1 frame, with 1.00 µs/),
  );
});

test('Page.TraceHasFieldsStacksAndFlags', () =>
  withPage(browser, [eventTrace], async (page) => {
    await showView(page, 'trace');
    const interrupt = page.getByRole('row').filter({ hasText: 'irq_handler_entry' });
    assert.equal(await interrupt.getByText('h', { exact: true }).getAttribute('title'), 'In a hardware interrupt');
    await page.getByRole('searchbox').fill('kmalloc');
    await becomes(
      () => rowsOf(page, 1, 4),
      ['=cmd()-300 stackkmalloc: bytes=64', ' 12 events lost before this', '=cmd()-300 kmalloc: bytes=4096'],
    );
    await page.getByText('bytes=64').click();
    await says(page, '.details', /Fieldsbytes64Stackkmalloc_trace.*alloc_file.*do_syscall_64/);
    await page.getByRole('searchbox').fill('no such text');
    await says(page, '.toolbar [role=status]', /^0 rows and 1 gap$/);
  }));

test('Page.TextFromATraceStaysText', () =>
  withPage(browser, [eventTrace], async (page) => {
    await showView(page, 'trace');
    await page.getByRole('searchbox').fill('onerror');
    await becomes(
      () => rowsOf(page, 1, 4),
      [`${hostileTask}-200 tracing_mark_write: ${hostileText}`, ' 12 events lost before this'],
    );
    await page.getByText('onerror').click();
    await says(page, '.details', /text<\/script><img/);
    await showView(page, 'timeline');
    await page.getByText(`${hostileTask}-200`).waitFor();
    assert.equal(await page.locator('body script, body img').count(), 0);
    assert.equal(await page.title(), 'zond');
  }));

test('Page.ReachesEveryRowOfALongTrace', () => {
  const lines = Array.from({ length: 400_000 }, (_, i) => line('a-1', 0, i, `tick: n=${i}`));
  const file = scratchFile('ticks.txt', `${lines.join('')}${line('b-2', 0, 400_000, 'big: n=18446744073709551001')}`);
  return withPage(browser, [file], async (page) => {
    await showView(page, 'trace');
    await says(page, '.toolbar', /400,001 rows/);
    const list = page.getByRole('grid');
    await list.evaluate((element) => element.scrollTo(0, (element.scrollHeight - element.clientHeight) / 2));
    await says(page, '.hits', /n=200000/);
    assert((await page.getByRole('row').count()) < 40);
    await list.press('End');
    await says(page, '.details dl', /n18446744073709551001/);
    await page.getByRole('searchbox').fill('n=39999');
    await says(page, '.toolbar', /11 rows$/);
  });
});

test('Page.TimelineZoomsPansAndOpensEvents', () =>
  withPage(browser, [eventTrace], async (page) => {
    await showView(page, 'timeline');
    await page.getByRole('radio', { name: 'CPUs' }).check();
    await becomes(() => rowsOf(page, 0), ['CPU 0running', 'interrupts', 'events', 'CPU 1losses', 'events']);
    const pointAt = async (lane: number, share: number) => {
      const box = await page.locator('.plot').nth(lane).boundingBox();
      assert(box);
      await page.mouse.move(box.x + share * box.width, box.y + 12);
    };
    const shows = (lane: number, share: number, text: string) =>
      becomes(() => pointAt(lane, share).then(() => page.getByRole('tooltip').allTextContents()), [text]);
    const isPainted = (canvas: HTMLCanvasElement, share: number) =>
      canvas.getContext('2d')?.getImageData(share * canvas.width, 4, 1, 1).data[3] === 255;
    const interrupts = page.locator('canvas').nth(1);
    assert.equal(await interrupts.evaluate(isPainted, 325 / 1500), true);
    assert.equal(await interrupts.evaluate(isPainted, 0.5), false);
    await shows(0, 0.5, 'app-1001.00 ms, at 0 ns');
    await shows(1, 325 / 1500, 'irq 24 eth050.0 µs, at 300.000 µs');

    await page.mouse.down();
    await page.mouse.up();
    await says(page, '.toolbar', /75.0 µs of 1.50 ms/);
    await becomes(() => interrupts.evaluate(isPainted, 0.5), true);
    await pointAt(0, 0.9);
    await page.mouse.down();
    await pointAt(0, 0.4);
    await page.mouse.up();
    await becomes(() => interrupts.evaluate(isPainted, 0.5), false);
    await page.mouse.wheel(0, 200);
    await says(page, '.toolbar', /150 µs of/);

    await page.getByRole('grid').press('Escape');
    await shows(4, 1300 / 1500, 'kmallocat 1.300000 ms');
    await page.mouse.down();
    await page.mouse.up();
    await says(page, '.details', /bytes4096/);
  }));

test('Page.ChartsHistAndLatency', () =>
  withPage(browser, [eventTrace], async (page) => {
    await showView(page, 'hist');
    await ask(page, 'Only', 'kmalloc');
    await ask(page, 'by', 'comm');
    await becomes(() => rowsOf(page, 0, 1), ['=cmd() 2']);
    await ask(page, 'of', 'bytes');
    for (const name of ['33 to 64: 1 hit', '65 to 128: 0 hits', '2,049 to 4,096: 1 hit']) {
      await page.getByRole('listitem', { name }).waitFor();
    }
    await says(page, '.columns small', /^33\nto 64\n65\nto 128\n/);
    await becomes(() => command(page), `zond hist kmalloc --by comm --of bytes -i ${eventTrace}`);

    await showView(page, 'latency');
    await becomes(() => rowsOf(page, 0, 1, 2, 5), [`${hostileTask} 200 1 100 µs`]);
    await says(page, '.story', /The worst: <script>/);
    await page.getByRole('radio', { name: 'block' }).check();
    await says(page, '[role=alert]', /the recording has nothing for `latency block`/);
  }));

test('Page.FormGivesTheCommandLineAndErrorsBesideTheirFields', () =>
  withPage(browser, deadTarget, async (page) => {
    await page.getByText('Cannot trace here').waitFor();
    await page.getByRole('button', { name: 'Start', exact: true }).click();
    await says(page, '#probes-problem', /choose something to probe/);
    await page.getByRole('radio', { name: 'graph' }).check();
    await addProbe(page, 'icmp*');
    await page.getByLabel('Depth').fill('deep');
    await says(page, '#field-Depth-problem', /expected a number above 0, not 'deep'/);
    await page.getByLabel('Depth').fill('3');
    await page.getByLabel('Task name').fill("it's; $(x)");
    const expected = `zond graph 'icmp*' --depth 3 --comm 'it'\\''s; $(x)' --via=false`;
    await becomes(() => command(page), expected);
    await page.getByRole('button', { name: 'Copy' }).click();
    await becomes(() => page.evaluate(() => navigator.clipboard.readText()), expected);
    await page.getByRole('button', { name: 'Start', exact: true }).click();
    await says(page, '.phase', /Failed/);
    await page.locator('main').getByRole('alert').waitFor();
  }));

test('Page.OffersTheManualsRecipesBySymptom', () =>
  withPage(browser, deadTarget, async (page) => {
    const manual = readFileSync(join(checkout, 'docs/recipes.md'), 'utf8');
    const offered = page.locator('.welcome section:not(:first-of-type) button');
    await becomes(() => offered.count(), manual.match(/ \| `zond (?!why)/g)?.length);
    await page.getByRole('region', { name: 'It leaks' }).getByRole('button', { name: 'never closed' }).click();
    await page.keyboard.type('917');
    const probe = "'syscall:openat fd=$retval if fd >= 0 until syscall:close on fd'";
    await becomes(() => command(page), `zond trace ${probe} --open --pid 917 --via=false`);
  }));

test('Page.SwitchesThemeAndSaysWhenTheServerIsGone', () =>
  withPage(browser, [eventTrace], async (page, server) => {
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    await becomes(background, 'rgb(255, 255, 255)');
    await page.getByRole('button', { name: 'Dark theme' }).click();
    await becomes(background, 'rgb(18, 21, 27)');
    assert.equal(await server.stop(), 0);
    await says(page, '[role=alert]', /zond does not answer/);
    assert.equal(await page.locator('.losses').count(), 0);
  }));

test('Server.AnswersOnlyItsOwnPage', async (context) => {
  const server = await startServer(eventTrace);
  context.after(() => server.stop());
  const { address } = server;
  const { port, origin } = new URL(address);
  assert.match(address, /^http:\/\/127\.0\.0\.1:\d+\/[0-9a-f]{32}\/$/);
  assert.equal(await statusOf(address, 'api/state', { Origin: origin }), 200);
  assert.equal(await statusOf(address, 'api/state', { Host: `localhost:${port}` }), 200);
  assert.equal(await statusOf(address, '/api/state'), 403);
  assert.equal(await statusOf(address, `/${'0'.repeat(32)}/api/state`), 403);
  assert.equal(await statusOf(address, 'api/state', { Host: `other.example:${port}` }), 403);
  assert.equal(await statusOf(address, 'api/stop', { Origin: 'http://other.example' }, 'POST'), 403);
  assert.equal(await statusOf(address, 'api/stop'), 404);
  assert.equal(await statusOf(address, '../../events.txt'), 404);
  assert.equal(await statusOf(address, 'api/recording'), 400);
  assert.equal(await statusOf(address, 'api/check'), 400);
  assert.equal(await statusOf(address, 'api/timeline?from=x'), 400);
  assert.equal(await statusOf(address, 'api/answer?verb=stacks'), 400);
  assert.equal(await statusOf(address, 'api/answer?verb=hist&probes=--save%3Dout.dat'), 400);

  const hexPort = (+port).toString(16).toUpperCase().padStart(4, '0');
  const listening = new RegExp(`(\\w+):${hexPort} 0+:0000 0A`, 'g');
  const addresses = [...readFileSync('/proc/net/tcp', 'utf8').matchAll(listening)].map((match) => match[1]);
  assert.deepEqual(addresses, ['0100007F']);
  assert.match(attempt('ui', eventTrace, '--port', port).stderr, /cannot listen on 127.0.0.1:\d+: Address already/);
});

test('Server.KeepsTheNamesOfItsReleasedRoutes', async (context) => {
  const server = await startServer(eventTrace);
  context.after(() => server.stop());
  const get = async (query: string) => (await fetch(`${server.address}api/${query}`)).text();
  await eventually(async () => assert.match(await get('state'), /"phase":"done"/));
  assert.match(await get('state'), /"verb":"","file":"[^"]*events.txt".*"damage":"","isCutShort":false/);
  assert.match(await get('answer?verb=hist&probes=kmalloc&by=comm'), /=cmd\(\)\\"},\\"hits\\":2/);
  assert.match(await get('row?at=1150000'), /"at":1150000,.*"fields":"{\\"bytes\\":64}","stack":\["kmalloc_trace/);
  assert.match(await get('flame?name=alloc_file'), /"root":\d+/);
  assert.doesNotMatch(await get('timeline?from=1200000&to=1400000'), /eth0/);
});

test('Server.TakesNoCommandsHostsOrFilesFromThePage', async (context) => {
  const server = await startServer(...deadTarget);
  context.after(() => server.stop());
  const ask = async (query: string) => (await fetch(`${server.address}api/${query}`)).text();
  for (const word of ['--', '--on=elsewhere', '--save=out.dat', '-i'].map(encodeURIComponent)) {
    assert.match(await ask(`command?verb=count&probes=f&probes=${word}`), /begins with a dash.*"field":"probes"/);
    assert.match(await ask(`fields?probe=${word}`), /begins with a dash/);
    assert.match(await ask(`search?text=${word}`), /begins with a dash/);
  }
  assert.match(await ask('command?verb=clean'), /"field":"verb"/);
  assert.match(await ask('command?verb=count&probes=f&target=1'), /no such target/);
  assert.match(await ask('command?verb=count&probes=f%0Ag'), /control characters/);
  assert.equal(await ask('command?verb=count&probes=f&on=x&save=y&comm=--'), '"zond count f --comm=-- --via=false"');
});

test('Server.RefusesWhatItCannotShow', () => {
  const cases: [string[], number, RegExp][] = [
    [[eventTrace, graphTrace, graphTrace], 2, /one recording/],
    [['-'], 2, /a file and not a pipe/],
    [[eventTrace, '--port', '70000'], 2, /--port: expected a port/],
    [[eventTrace, '--ssh-option', 'Port=2'], 2, /--ssh-option is for --on/],
    [[scratchFile('absent.dat')], 1, /absent.dat/],
    [[scratchFile('prose.txt', 'no trace\n')], 1, /prose.txt/],
  ];
  for (const [words, status, message] of cases) {
    const result = attempt('ui', ...words);
    assert.match(result.stderr, message);
    assert.equal(result.status, status, result.stderr);
  }
});
