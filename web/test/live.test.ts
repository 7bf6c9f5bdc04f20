import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { after, test } from 'node:test';
import type { Page } from 'playwright-core';
import * as agreement from './support/agreement';
import { kernelFolder, loginOptions, onBoard, runOnBoard, tracingState } from './support/board';
import { addProbe, ask, becomes, eventually, rowsOf, says, showView, startServerBy, withPage } from './support/page';
import { launchChromium, program, records, scratchFile, zond } from './support/zond';

const browser = await launchChromium();
after(() => browser.close());
const untouched = tracingState();

// Nothing else in the guest asks for its priority. With -n 0 to add, BusyBox's renice does so once for each pid.
const probed = '__x64_sys_getpriority';
const callIt = (times: number) => runOnBoard(`busybox renice -n 0 -p ${'$$ '.repeat(times)}`);

const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();
const reaches = (page: Page, phase: string) => says(page, '.phase', new RegExp(phase));
const choose = (page: Page, name: string) => page.locator('.panel').getByRole('radio', { name, exact: true }).check();

let savedCount = 0;
async function save(page: Page): Promise<string> {
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Save recording').click()]);
  const path = scratchFile(`saved-${++savedCount}.dat`);
  await download.saveAs(path);
  return path;
}

// Captures what the form says while the guest runs the script, and gives the saved recording.
async function capture(page: Page, script: string): Promise<string> {
  await press(page, 'Start');
  await reaches(page, 'Capturing');
  runOnBoard(script);
  await press(page, 'Stop');
  await reaches(page, 'Done');
  return save(page);
}

const childOf = (pid: number, words: string) => +execFileSync('pgrep', ['-nfP', `${pid}`, words], { encoding: 'utf8' });

test('Live.SearchesCountsStopsAndLeavesNothing', () =>
  withPage(browser, onBoard, async (page) => {
    await says(page, '.connection', /Linux 6\.12/);
    await page.getByText('What this kernel can do').click();
    await says(page, '.checks', /✓kprobes/);
    await page.getByRole('combobox', { name: 'Probes' }).pressSequentially('sys_getprior');
    await page.getByRole('option', { name: probed }).click();
    await says(page, '.command code', new RegExp(`^zond count ${probed} --on=root@dropbear`));
    await page.getByRole('button', { name: 'Start', exact: true }).dblclick({ delay: 150 });
    await reaches(page, 'Capturing');
    assert.notEqual(tracingState(), untouched);

    callIt(300);
    await becomes(() => rowsOf(page, 0, 2), [`${probed} 300`]);
    callIt(700);
    await becomes(() => rowsOf(page, 0, 2), [`${probed} 1,000`]);
    await page.getByRole('list', { name: `Durations of ${probed}` }).waitFor();
    await press(page, 'Stop');
    await reaches(page, 'Done');
    await says(page, '.losses', /nothing lost/);
    assert.equal(tracingState(), untouched);

    const saved = await save(page);
    assert.equal(records<{ hits: number }>('count', 'count', '-i', saved)[0]?.hits, 1000);
    await agreement.countAgrees(page, '-i', saved);

    await page.getByLabel('Chosen probe').fill('vfs_wirte');
    await press(page, 'Start');
    await says(page, '#probes-problem', /no kernel function matches 'vfs_wirte'.*vfs_write/);
    await becomes(() => rowsOf(page, 0, 2), [`${probed} 1,000`]);
    assert.deepEqual(readFileSync(await save(page)), readFileSync(saved));

    await press(page, `trace ${probed}`);
    await page.getByRole('grid', { name: 'Trace' }).waitFor();
    await reaches(page, 'Capturing');
    callIt(5);
    await says(page, '.toolbar small', /^5 rows/);

    // Leaving the page ends its capture, though the server stays.
    await page.reload();
    await says(page, '.notes', /ended because the page that started it was closed or reloaded/);
    await reaches(page, 'Done');
    await says(page, '.toolbar small', /^5 rows/);
    await says(page, '.command code', new RegExp(`^zond trace ${probed} `));
    assert.equal(await page.getByLabel('Chosen probe').inputValue(), probed);
    await becomes(tracingState, untouched);
  }));

test('Live.ShowsTickedArgumentsAndErrorsOfTheTarget', () =>
  withPage(browser, onBoard, async (page, server) => {
    await page.getByRole('radio', { name: 'trace' }).check();
    await addProbe(page, 'vfs_write');
    await page.getByRole('checkbox', { name: 'ret', exact: true }).check();
    await page.getByRole('checkbox', { name: 'Stack', exact: true }).check();
    await page.getByLabel('Condition').fill('count == "many"');
    await press(page, 'Start');
    await says(page, '#field-Condition-problem', /'count' is a number/);
    await page.getByLabel('Condition').fill('count == 12345');
    await press(page, 'Start');
    await reaches(page, 'Capturing');
    runOnBoard('dd if=/dev/zero of=/dev/null bs=12345 count=3 status=none');
    await eventually(async () =>
      assert.match((await rowsOf(page, 1, 4)).join('\n'), /^(dd-\d+ .*count=12345 ret=12345.*\n?){3}$/),
    );
    await page.getByText('count=12345').first().click();
    await says(page, '.details ol', /ksys_write.*do_syscall_64/);
    await showView(page, 'graph');
    await says(page, '.toolbar', /3 hits in all/);

    await page.getByRole('combobox', { name: 'Probes' }).fill('libc:getprior');
    await page.getByRole('option', { name: 'libc:getpriority' }).waitFor();

    await server.stop('SIGKILL');
    await becomes(tracingState, untouched);
  }));

test('Live.ChartsAHistogramAsItGrows', () =>
  withPage(browser, onBoard, async (page) => {
    await page.getByRole('radio', { name: 'hist' }).check();
    await addProbe(page, 'syscalls:sys_enter_write');
    await page.getByLabel('Of', { exact: true }).fill('count');
    await page.getByLabel('Task name').fill('dd');
    await press(page, 'Start');
    await reaches(page, 'Capturing');
    runOnBoard('for size in 100 5000 5000; do dd if=/dev/zero of=/dev/null bs=$size count=20 status=none; done');
    await page.getByRole('listitem', { name: '4,097 to 8,192: 40 hits' }).waitFor();
    await press(page, 'Stop');
    await reaches(page, 'Done');
    await page.getByRole('listitem', { name: '65 to 128: 20 hits' }).waitFor();
    assert.equal(tracingState(), untouched);

    const saved = await save(page);
    await ask(page, 'of', '');
    await ask(page, 'sum', 'count');
    await agreement.histAgrees(page, 'syscalls:sys_enter_write', '--sum', 'count', '-i', saved);
    await agreement.traceAgrees(page, '-i', saved);
  }));

test('Live.ARowsLinkKeepsItsTargetAndCondition', () =>
  withPage(browser, [...onBoard, '--on', 'nobody@dropbear'], async (page, server) => {
    await addProbe(page, 'vfs_write');
    await page.getByLabel('Condition').fill('count == 4321');
    const write = 'dd if=/dev/zero of=/dev/null bs=4321 count=3 status=none';
    await capture(page, write);
    await page.getByLabel('Target').selectOption('1');
    await page.getByLabel('Condition').fill('');
    await press(page, 'trace vfs_write');
    await says(page, '.command code', /^zond trace vfs_write --filter 'count == 4321' --on=root@dropbear/);
    await reaches(page, 'Capturing');
    runOnBoard(write);
    await says(page, '.toolbar small', /^3 rows/);

    // A capture that loses its link, or dies, leaves a whole file that says what it is.
    const isCutShortBy = async (victim: number) => {
      process.kill(victim, 'SIGKILL');
      await reaches(page, 'Failed');
      await says(page, '.losses.bad', /^cut short$/);
      const saved = await save(page);
      assert.match(records<{ format: string }>('info', 'report', '--info', saved)[0]?.format ?? '', /^trace.dat/);
      assert.match(zond('export', saved, '-f', 'html'), /cut short/);
      await becomes(tracingState, untouched);
    };
    await isCutShortBy(childOf(childOf(server.pid, 'save='), 'ssh'));
    await press(page, 'Start');
    await reaches(page, 'Capturing');
    await page.locator('.facts').waitFor();
    await isCutShortBy(childOf(server.pid, 'save='));
  }));

test('Live.LatencyLeavesOutZondAndStaysTheSame', () =>
  withPage(browser, onBoard, async (page) => {
    await says(page, '.connection', /Linux/); // The agent of that check has gone by then.
    await choose(page, 'latency');
    await press(page, 'Start');
    await reaches(page, 'Capturing');
    // The agent's threads, and the ssh server that it descends from.
    const ancestors =
      'until grep -q dropbear /proc/$pid/comm; do read -r _ _ _ pid _ </proc/$pid/stat; done; echo $pid';
    const own = runOnBoard(`for pid in $(pidof zond-agent); do ls /proc/$pid/task; ${ancestors}; done`).split('\n');
    const ranked = async () => (await rowsOf(page, 1)).filter((tid) => own.includes(tid));
    await says(page, '.charts', /dropbear/);
    assert.deepEqual(await ranked(), []);
    await press(page, 'Stop');
    await reaches(page, 'Done');
    await agreement.latencyAgrees(page, 'wakeup', '-i', await save(page));
    assert.deepEqual(await ranked(), []);

    runOnBoard(`modprobe -d ${kernelFolder}/package null_blk irqmode=2 completion_nsec=2000000`);
    await page.getByLabel('Kind', { exact: true }).selectOption('block');
    const saved = await capture(page, 'dd if=/dev/nullb0 of=/dev/null iflag=direct bs=4096 count=7 status=none');
    await agreement.latencyAgrees(page, 'block', '-i', saved);
    const [reads] = records<{ hits: number; p50_ns: number }>('latency', 'latency', 'block', '-i', saved);
    assert.equal(reads?.hits, 7);
    assert(reads.p50_ns >= 2_000_000);
  }));

test('Live.ProfilesExplainsAndComparesAsTheCommandLineDoes', () =>
  withPage(browser, onBoard, async (page) => {
    await choose(page, 'profile');
    await choose(page, 'both');
    await agreement.profileAgrees(page, '-i', await capture(page, 'sleep 0.2'));

    await choose(page, 'slow');
    await addProbe(page, 'syscall:clock_nanosleep');
    await page.getByLabel('Task name').fill('sleep');
    await page.getByLabel('Slower than').fill('400ms');
    await agreement.slowAgrees(
      page,
      '--over',
      '400ms',
      '-i',
      await capture(page, 'for t in 0.01 0.5 0.01; do sleep $t; done'),
    );
    await says(page, '.card', /1 of 3 calls.*asleep.*woken by/s);

    await choose(page, 'graph');
    await page.getByLabel('Chosen probe').fill('libc:opendir');
    await page.getByLabel('Task name').fill('ls');
    await page.getByLabel('Slower than').fill('');
    await page.getByLabel('Depth').fill('2');
    const before = await capture(page, 'ls /');
    const after = await capture(page, 'ls / /proc /sys');
    await agreement.graphAgrees(page, '--depth', '2', '-i', after);
    await becomes(async () => (await rowsOf(page, 0, 1))[0], 'opendir 3');
    await agreement.diffAgrees(page, before, after);
  }));

test('Live.RunsUnderSudoOnTheGuestsOwnKernel', async () => {
  const free = createServer().listen(0, '127.0.0.1');
  await once(free, 'listening');
  const { port } = free.address() as AddressInfo;
  await once(free.close(), 'close');
  const tunnel = [...loginOptions, '-tt', '-L', `${port}:127.0.0.1:${port}`, 'sudoer@dropbear'];
  const server = await startServerBy('ssh', [...tunnel, `sudo '${program}' ui --port ${port}`]);
  await withPage(browser, server, async (page) => {
    await addProbe(page, probed);
    await says(page, '.command code', new RegExp(`^sudo zond count ${probed}$`));
    await press(page, 'Start');
    await reaches(page, 'Capturing');
    callIt(20);
    await becomes(() => rowsOf(page, 0, 2), [`${probed} 20`]);
    await showView(page, 'hist');
    await becomes(() => rowsOf(page, 0, 1), [`${probed} 20`]);
  });
  await becomes(tracingState, untouched);
});
