import assert from 'node:assert/strict';
import { after, test } from 'node:test';
import type { Page } from 'playwright-core';
import { onBoard, runOnBoard, tracingState } from './support/board';
import { addProbe, becomes, eventually, rowsOf, says, showView, withPage } from './support/page';
import { launchChromium, records, scratchFile } from './support/zond';

const browser = await launchChromium();
after(() => browser.close());
const untouched = tracingState();

// Nothing else in the guest asks for its priority. With -n 0 to add, BusyBox's renice does so once for each pid.
const probed = '__x64_sys_getpriority';
const callIt = (times: number) => runOnBoard(`busybox renice -n 0 -p ${'$$ '.repeat(times)}`);

const press = (page: Page, name: string) => page.getByRole('button', { name, exact: true }).click();
const reaches = (page: Page, phase: string) => says(page, '.phase', new RegExp(phase));

test('Live.SearchesCountsStopsAndLeavesNothing', () =>
  withPage(browser, onBoard, async (page) => {
    await says(page, '.connection', /Linux 6\.12/);
    await page.getByText('What this kernel can do').click();
    await says(page, '.checks', /✓kprobes/);
    await page.getByRole('combobox', { name: 'Probes' }).pressSequentially('sys_getprior');
    await page.getByRole('option', { name: probed }).click();
    await says(page, '.command code', new RegExp(`^zond count ${probed} --on=root@dropbear`));
    await press(page, 'Start');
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

    const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Save recording').click()]);
    await download.saveAs(scratchFile('saved.dat'));
    assert.equal(records<{ hits: number }>('count', 'count', '-i', scratchFile('saved.dat'))[0]?.hits, 1000);

    await press(page, `trace ${probed}`);
    await page.getByRole('grid', { name: 'Trace' }).waitFor();
    await reaches(page, 'Capturing');
    callIt(5);
    await says(page, '.toolbar small', /^5 rows/);

    // Closing the page ends its capture, though the server stays.
    await page.close();
    await becomes(tracingState, untouched);
  }));

test('Live.ShowsTickedArgumentsAndErrorsOfTheTarget', () =>
  withPage(browser, onBoard, async (page, server) => {
    await page.getByRole('radio', { name: 'trace' }).check();
    await addProbe(page, 'vfs_wirte');
    await press(page, 'Start');
    await says(page, '#probes-problem', /no kernel function matches 'vfs_wirte'.*vfs_write/);
    await page.getByLabel('Chosen probe').fill('vfs_write');
    await page.getByRole('checkbox', { name: 'count', exact: true }).check();
    await page.getByRole('checkbox', { name: 'Stack', exact: true }).check();
    await page.getByLabel('Condition').fill('count == 12345');
    await press(page, 'Start');
    await reaches(page, 'Capturing');
    runOnBoard('dd if=/dev/zero of=/dev/null bs=12345 count=3 status=none');
    await eventually(async () => assert.match((await rowsOf(page, 1, 4)).join('\n'), /^(dd-\d+ .*count=12345\n?){3}$/));
    await page.getByText('count=12345').first().click();
    await says(page, '.details ol', /ksys_write.*do_syscall_64/);
    await showView(page, 'graph');
    await says(page, '.toolbar', /Stacks of 3 hits/);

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
  }));
