// What the views say of recordings, and how they lead to each other.
import assert from 'node:assert/strict';
import { copyFileSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { after, test } from 'node:test';
import type { Page } from 'playwright-core';
import * as agreement from './support/agreement';
import { ask, becomes, rowsOf, says, showView, withPage } from './support/page';
import { change, eventTrace, graphTrace, line, programTrace, slowTrace, spansTrace } from './support/traces';
import { attempt, checkout, launchChromium, launchFirefox, scratchFile, zond } from './support/zond';

const { countAgrees, diffAgrees, graphAgrees, histAgrees, latencyAgrees, profileAgrees, slowAgrees, traceAgrees } =
  agreement;

const browser = await launchChromium();
after(() => browser.close());

const follow = (page: Page, name: string | RegExp) =>
  page.locator('main').getByRole('link', { name }).first().press('Enter');
const hasRows = (page: Page, count: number) =>
  says(page, '.toolbar [role=status]', new RegExp(`^${count} rows?( and|$)`));
const press = async (page: Page, role: 'grid' | 'treegrid', ...keys: string[]) => {
  await page.locator('[aria-busy=false] [role=gridcell]').first().waitFor();
  for (const key of keys) await page.getByRole(role).press(key);
};

// Task 3 is woken at 0, and waits 1000 us: `a` runs for 100 and 300 of those, and `b` for the 600 between.
const turns = scratchFile(
  'turns.txt',
  line('a-31', 0, 0, 'sched_waking: comm=woken pid=3 prio=120 target_cpu=000') +
    line('a-31', 0, 100, change('a-31', 'R', 'b-32')) +
    line('b-32', 0, 700, change('b-32', 'R', 'a-31')) +
    line('a-31', 0, 1000, change('a-31', 'R', 'woken-3')) +
    line('woken-3', 0, 1500, change('woken-3', 'S', 'b-32')) +
    line('b-32', 0, 2000, change('b-32', 'S', 'woken-3')),
);

test('Answers.ConditionsAreTestedAndTextIsSearched', () =>
  withPage(browser, [turns], async (page) => {
    await showView(page, 'trace');
    await page.getByRole('searchbox').fill('next_pid=3');
    await hasRows(page, 5);
    await page.getByRole('searchbox').fill('');
    await ask(page, 'Only', 'sched_switch');
    await ask(page, 'if', 'next_pid == 3');
    await hasRows(page, 2);
    const words = ['sched_switch', '--filter', 'next_pid == 3', '-i', turns];
    for (const agrees of [traceAgrees, countAgrees, histAgrees]) await agrees(page, ...words);

    for (const view of ['hist', 'count']) {
      await showView(page, view);
      await ask(page, 'if', 'next_pid == "three"');
      await says(page, '.asked.condition .trouble', /next_pid/);
      await ask(page, 'if', '');
      await ask(page, 'Only', 'sched_swich');
      await says(page, '.asked.event .trouble', /nothing in the recording matches 'sched_swich'/);
      await ask(page, 'Only', '');
    }
  }));

test('Answers.TheWorstWakeupIsDrawnTurnByTurnAndLeadsToItsEvents', () =>
  withPage(browser, [turns], async (page) => {
    await latencyAgrees(page, 'wakeup', '-i', turns);
    const bars = (text: string) =>
      page
        .locator('.story tr', { hasText: text })
        .locator('i')
        .evaluateAll((all) => all.map(({ style }) => `${style.left} ${style.width}`));
    assert.deepEqual(await bars('for 400 us'), ['0% 10%', '70% 30%']);
    assert.deepEqual(await bars('for 600 us'), ['10% 60%']);
    await follow(page, 'Its events');
    await hasRows(page, 4);
    await page.goBack();
    await follow(page, 'woken');
    await traceAgrees(page, '--tid', '3', '-i', turns);
  }));

test('Answers.ThePlaceSurvivesReloadBackAndOtherViews', () =>
  withPage(browser, [eventTrace], async (page) => {
    await page.getByRole('grid').waitFor();
    await page.keyboard.press('4');
    await press(page, 'grid', 'w');
    const range = ['--from', '+375us', '--to', '+1125us', '-i', eventTrace];
    for (const agrees of [countAgrees, histAgrees, traceAgrees]) await agrees(page, ...range);
    await ask(page, 'in task', 'app');
    await hasRows(page, 5);
    await press(page, 'grid', 'ArrowDown', 'ArrowDown');
    const isThere = async () => {
      await says(page, '.details', /queue\|-2.5/);
      await says(page, '.hits [aria-selected=true]', /queue\|-2.5/);
      await hasRows(page, 5);
    };
    await isThere();
    await becomes(() => page.url().includes('row=1'), true);
    await page.reload();
    await isThere();
    await countAgrees(page, '--comm', 'app', ...range);
    await page.goBack();
    await isThere();
    await page.getByRole('button', { name: 'Remove 0.375 ms to 1.125 ms' }).press('Enter');
    await traceAgrees(page, '--comm', 'app', '-i', eventTrace);
  }));

test('Answers.ARowAndAMarkLeadToTheirOwnEvents', () => {
  const file = scratchFile(
    'twins.txt',
    line('a-1', 0, 0, 'tick: n=1') +
      line('a-1', 0, 500, 'tick: n=2') +
      line('b-2', 1, 500, 'tick: n=3') +
      line('b-2', 1, 1000, 'tick_stop: why=tick'),
  );
  return withPage(browser, [file], async (page) => {
    await page.getByRole('radio', { name: 'by CPU' }).check();
    await becomes(() => rowsOf(page, 0, 1, 2), ['tick 0 2', 'tick 1 1', 'tick_stop 1 1']);
    await press(page, 'grid', 'ArrowDown', 'ArrowDown', 'e');
    await becomes(() => rowsOf(page, 4), ['tick: n=3']);
    await page.goBack();
    await says(page, '.counts [aria-selected=true]', /^tick11/);

    for (const owner of ['CPU 1', 'b-2']) {
      await showView(page, 'timeline');
      await page.locator('.lanes [aria-busy=false] .row', { hasText: owner }).locator('.plot').click();
      await says(page, '.details p', /^tick: n=3$/);
    }
  });
});

test('Answers.SharesAreOfAllKeysAndABucketLeadsToItsEvents', () => {
  const lines = Array.from({ length: 4000 }, (_, i) =>
    line('a-1', 0, i, `tick: n=${i < 1000 ? 0 : i} comm=other size=${i}`),
  );
  const file = scratchFile('keys.txt', lines.join('') + line('a-1', 0, 4000, 'tock: n=0 comm=other size=1'));
  return withPage(browser, [file], async (page) => {
    await showView(page, 'hist');
    await ask(page, 'by', 'comm');
    await becomes(() => rowsOf(page, 0, 1), ['a 4,001']);
    await ask(page, 'Only', 'tick');
    await ask(page, 'sum', 'size');
    await histAgrees(page, 'tick', '--by', 'comm', '--sum', 'size', '-i', file);
    await ask(page, 'sum', '');
    await ask(page, 'by', 'n');
    await says(page, 'tbody tr:first-child', /^01,00025.0%$/);
    await follow(page, '1,000');
    await says(page, '.toolbar [role=status]', /^1,000 rows$/);
    await showView(page, 'hist');
    await ask(page, 'by', 'comm');
    await ask(page, 'of', 'size');
    await follow(page, 'Events of 33 to 64: 32 hits');
    await hasRows(page, 32);
    await says(page, '.hits .row:nth-child(2)', /size=33$/);
  });
});

test('Answers.ACutRecordingSaysSoAndShowsWhatItHas', async () => {
  const tick = (i: number) =>
    line('a-1', 0, 10 * i, 'sched_waking: comm=b pid=2 prio=120 target_cpu=000') +
    line('a-1', 0, 10 * i + 5, change('a-1', 'R', 'b-2'));
  const whole = scratchFile('whole.dat');
  zond(
    'count',
    '-i',
    scratchFile('wakeups.txt', Array.from({ length: 500 }, (_, i) => tick(i)).join('')),
    '--save',
    whole,
    '--file-version',
    '6',
  );
  const cut = scratchFile('cut.dat', readFileSync(whole).subarray(0, -10_000));
  await withPage(browser, [cut], async (page) => {
    await says(page, '.losses.bad', /^cut short$/);
    await says(page, '.notes', /the file is damaged/);
    await countAgrees(page, '-i', cut);
    await histAgrees(page, '-i', cut);
    await latencyAgrees(page, 'wakeup', '-i', cut);
  });
  const spool = join(checkout, 'tests/data/recordings/spool-1');
  await withPage(browser, [spool], (page) => says(page, '.losses.bad', /cut short$/));
  for (const format of ['html', 'flamegraph']) {
    for (const file of [cut, spool]) assert.match(attempt('export', file, '-f', format).stdout, /cut short/);
    assert.doesNotMatch(zond('export', whole, '-f', format), /cut short/);
  }
});

test('Answers.AReplacedFileIsNeverMixedWithTheOld', () => {
  const file = scratchFile('changing.txt', readFileSync(eventTrace));
  return withPage(browser, [file], async (page) => {
    await countAgrees(page, '-i', eventTrace);
    renameSync(scratchFile('next.txt', readFileSync(turns)), file);
    await says(page, '.notes', /changing.txt has changed/);
    for (const agrees of [countAgrees, histAgrees]) await agrees(page, '-i', turns);
    copyFileSync(graphTrace, file);
    await says(page, '.facts', /^1\d events/);
    await graphAgrees(page, '-i', graphTrace);
    rmSync(file);
    for (const agrees of [countAgrees, histAgrees]) await agrees(page, '-i', graphTrace);
  });
});

test('Answers.AProfileHasSearchCallersAndCalleesAndSlowCallsTheirCauses', () =>
  withPage(browser, [slowTrace], async (page) => {
    for (const [time, option] of Object.entries({ 'on-CPU': '--on-cpu', 'off-CPU': '--off-cpu', both: '--wall' })) {
      await page.getByRole('radio', { name: time }).check();
      await profileAgrees(page, option, '-i', slowTrace);
    }
    await page.keyboard.press('/');
    await page.keyboard.type('handle');
    await says(page, '.flame [role=status]', /^Matches have 748 ms/);
    await becomes(() => rowsOf(page, 0, 4), ['handle 748 ms']);
    await press(page, 'grid', 'ArrowDown');
    await says(page, '[aria-label=Callers]', /^Callersmain748 ms$/);
    await says(page, '[aria-label=Callees]', /^Calleespthread_mutex_lock748 ms/);
    await follow(page, 'Its events');
    await press(page, 'grid', 'Home');
    await says(page, '.details ol', /handle/);

    await showView(page, 'slow');
    await ask(page, 'Slow is over', '20ms');
    await slowAgrees(page, '--over', '20ms', '-i', slowTrace);
    await says(
      page,
      '.causes tbody tr:first-child',
      /asleep \(lock\) in .*pthread_mutex_lock ← handle.*woken by flusher-171.*spin_for_a_stall/s,
    );
    await follow(page, '5 of 100 calls');
    await hasRows(page, 5);
  }));

test('Answers.AProgramsGraphAndItsCounts', () =>
  withPage(browser, [programTrace], async (page) => {
    await graphAgrees(page, '-i', programTrace);
    await ask(page, 'over', '1ms');
    await graphAgrees(page, '--over', '1ms', '-i', programTrace);
    await countAgrees(page, '-i', programTrace);
    await follow(page, /^Events of 4.10 µs to 8.19 µs: 8 hits/);
    await hasRows(page, 8);
  }));

test('Answers.SpansSumsAndDecodedValues', () =>
  withPage(browser, [spansTrace], async (page) => {
    await countAgrees(page, '-i', spansTrace);
    await showView(page, 'hist');
    await ask(page, 'sum', 'duration');
    await histAgrees(page, '--sum', 'duration', '-i', spansTrace);
    await ask(page, 'Only', 'syscall:connect');
    await ask(page, 'by', 'uservaddr');
    await becomes(() => rowsOf(page, 0, 1), ['127.0.0.1:7311 1']);
    await ask(page, 'Only', 'syscall:connect addrlen:x32');
    await ask(page, 'by', 'addrlen');
    await becomes(() => rowsOf(page, 0, 1), ['0x10 1']);
    await ask(page, 'Only', '');
    await traceAgrees(page, '-i', spansTrace);
    await page.getByRole('checkbox', { name: 'Still open' }).check();
    await traceAgrees(page, '--open', '-i', spansTrace);
    await page.getByText('kept-open.txt').click();
    await says(page, '.details', /unfinishedexited.*flags\d+\nO_WRONLY\|O_CREAT/s);
  }));

test('Answers.TwoFilesAreCompared', () => {
  const later = scratchFile('later.txt', readFileSync(graphTrace, 'utf8').replaceAll('copy_page', 'clear_page'));
  return withPage(browser, [graphTrace, later], async (page) => {
    await says(page, '.divergence', /vfs_read → ext4_read.*Before: copy_page, in 2 calls. After: clear_page/);
    await diffAgrees(page, graphTrace, later);
    await follow(page, 'clear_page');
    await says(page, '.hits', /clear_page/);
  });
});

test('Answers.AFirstLookInFirefox', async (context) => {
  const firefox = await launchFirefox();
  context.after(() => firefox.close());
  await withPage(firefox, [slowTrace], async (page) => {
    for (const agrees of [profileAgrees, countAgrees, traceAgrees, histAgrees, slowAgrees])
      await agrees(page, '-i', slowTrace);
    await showView(page, 'timeline');
    const isPainted = (canvas: HTMLCanvasElement) =>
      canvas.getContext('2d')?.getImageData(0, 12, canvas.width, 1).data.includes(255);
    await becomes(() => page.locator('canvas').first().evaluate(isPainted), true);
  });
});
