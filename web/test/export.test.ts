import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { after, test } from 'node:test';
import { pathToFileURL } from 'node:url';
import { readPerfetto } from './support/perfetto';
import { change, eventTrace, graphTrace, hostileTask, hostileText, line, profileTrace } from './support/traces';
import { attempt, checkout, launchChromium, program, scratchFile, zond } from './support/zond';

const browser = await launchChromium();
after(() => browser.close());

function exported(recording: string, name: string, ...options: string[]): string {
  zond('export', recording, '-o', scratchFile(name), ...options);
  return scratchFile(name);
}

async function open(file: string) {
  const page = await browser.newPage();
  const problems: string[] = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('request', (request) => request.url() === pathToFileURL(file).href || problems.push(request.url()));
  await page.goto(pathToFileURL(file).href);
  return { page, problems };
}

// The total and self figures of speedscope's table, by name.
async function inSpeedscope(file: string, expectedName: string) {
  const { page } = await open(resolve('node_modules/speedscope/dist/release/index.html'));
  await page.setInputFiles('#file', file);
  await page.getByText('Sandwich').click();
  await page.locator('tr', { hasText: expectedName }).waitFor();
  const rows = await page.locator('tr:has(td)').evaluateAll((all) =>
    all.map((row) => [...row.children].map((cell) => (cell.textContent ?? '').replace(/ \(.*%\)$/, ''))),
  );
  await page.close();
  return Object.fromEntries(rows.map(([total, self, name]) => [name ?? '', `${total} ${self}`]));
}

function chromeEvents(recording: string, ...options: string[]) {
  type Event = { ph: string; name: string; ts: number; dur?: number; args?: unknown };
  return (JSON.parse(zond('export', recording, '-f', 'chrome', ...options)) as { traceEvents: Event[] }).traceEvents;
}

function csvRows(recording: string) {
  const read = 'import csv, json, sys; json.dump(list(csv.DictReader(sys.stdin, strict=True)), sys.stdout)';
  const input = zond('export', recording, '--format', 'csv');
  const json = execFileSync('python3', ['-c', read], { input, maxBuffer: 1 << 30 }).toString();
  return JSON.parse(json) as Record<string, string>[];
}

test('Export.PerfettoHasCallsAsNestedSlices', () => {
  const call = [
    { path: 'vfs_read;rw_verify_area', length: 20_000 },
    { path: 'vfs_read;ext4_read;copy_page', length: 30_000 },
    { path: 'vfs_read;ext4_read', length: 50_000 },
    { path: 'vfs_read', length: 100_000 },
  ].map((slice) => ({ track: 'cat calls', ...slice }));
  assert.deepEqual(readPerfetto(graphTrace).slices, [...call, ...call]);
});

test('Export.PerfettoHasSchedulingMarkersAndCounters', () => {
  const { packets, slices } = readPerfetto(eventTrace);
  assert.deepEqual(slices, [
    { track: 'CPU 0 interrupts', path: 'irq 24 eth0', length: 50_000 },
    { track: 'app markers', path: 'frame;draw', length: 300_000 },
    { track: 'app markers', path: 'frame', length: 700_000 },
    ...slices.filter((slice) => slice.track === 'CPU 1 losses'),
  ]);
  for (const part of [
    'timestamp: 10001000000 pid: 100 sched_switch { prev_comm: "app" prev_pid: 100 prev_prio: 120 prev_state: 2 ' +
      'next_comm: "<script>" next_pid: 200 next_prio: 120 }',
    'sched_waking { comm: "<script>" pid: 200 prio: 120 target_cpu: 0 }',
    'thread { pid: 100 tid: 100 thread_name: "app" }',
    'name: "queue" parent_uuid: 4294967396 counter { }',
    ' counter_value: 7 ',
    'double_counter_value: -2.5',
    'name: "lost 12 events"',
  ]) {
    assert.equal(packets.filter((packet) => packet.includes(part)).length, 1, part);
  }
});

test('Export.SpeedscopeReadsChrome', async () => {
  assert.deepEqual(await inSpeedscope(exported(graphTrace, 'graph.json'), 'copy_page'), {
    vfs_read: '200.00µs 60.00µs',
    ext4_read: '100.00µs 40.00µs',
    copy_page: '60.00µs 60.00µs',
    rw_verify_area: '40.00µs 40.00µs',
  });
});

test('Export.SpeedscopeReadsFolded', async () => {
  assert.deepEqual(await inSpeedscope(exported(graphTrace, 'graph.folded'), 'copy_page'), {
    vfs_read: '200,000 60,000',
    ext4_read: '100,000 40,000',
    copy_page: '60,000 60,000',
    rw_verify_area: '40,000 40,000',
  });
});

test('Export.GoAndSpeedscopeReadPprof', async () => {
  const top = (file: string, ...options: string[]) =>
    execFileSync('go', ['tool', 'pprof', '-top', ...options, file]).toString();
  const profile = exported(profileTrace, 'profile.pb.gz');
  assert.match(top(profile), /Type: cpu\n.* of 1000ms total\n.*\n +1000ms +100% .* spin\n/);
  assert.match(top(profile, '-sample_index=samples'), / 13 26.53% +three_tenths\n/);
  const calls = exported(graphTrace, 'graph.pb.gz');
  assert.match(top(calls), /40us .* 100us 50.00% +ext4_read\n/);
  assert.equal((await inSpeedscope(calls, 'copy_page')).ext4_read, '100.00µs 40.00µs');
});

test('Export.ChromeHasRunsInterruptsAndCounters', () => {
  const events = chromeEvents(eventTrace);
  const of = (phase: string) => events.filter((event) => event.ph === phase);
  assert.deepEqual(
    of('X').filter(({ name }) => name !== 'lost 12 events').map(({ name, ts, dur }) => [name, ts, dur]),
    [['irq 24 eth0', 10_000_300, 50], ['app-100', 10_000_000, 1000], ['<script>-200', 10_001_000, 500]],
  );
  assert.deepEqual(of('C').map(({ args }) => args), [{ value: 7 }, { value: -2.5 }]);
  assert.deepEqual(of('i').map(({ name }) => name), ['sched_waking', hostileText, 'kmalloc', 'kmalloc']);
});

test('Export.InventsNoRunWhereAFilterHidSwitches', () => {
  const switches = [change('a-1', 'S', 'b-2'), change('c-3', 'S', 'a-1'), change('a-1', 'S', 'b-2')];
  const text = switches.map((event, i) => line('a-1', 0, 10 * i, event)).join('') + line('a-1', 1, 90, 'tick: n=1');
  const runs = chromeEvents(scratchFile('filtered.txt', text)).filter(({ ph }) => ph === 'X');
  assert.deepEqual(runs.map(({ name, dur }) => [name, dur]), [['a-1', 10]]);
});

test('Export.FoldsStacksWhereThereAreNoCalls', () => {
  const lines = zond('export', eventTrace, '-f', 'folded', '-e', 'kmalloc').trim().split('\n').sort();
  assert.deepEqual(lines, ['=cmd();do_syscall_64;alloc_file;kmalloc_trace;kmalloc 1', '=cmd();kmalloc 1']);
});

test('Export.ClosesMarkersThatNeverEndAndIgnoresStrayEnds', () => {
  const marks = ['E|1', 'B|1|open', 'C|1|n|nan', 'B|x|no', 'note \xff\x01'];
  const text = marks.map((mark, i) => line('a-1', 0, i, `tracing_mark_write: ${mark}`)).join('');
  const file = scratchFile('marks.txt', Buffer.from(text, 'latin1'));
  assert.deepEqual(readPerfetto(file).slices, [{ track: 'a markers', path: 'open', length: 3000 }]);
  assert.equal(chromeEvents(file).filter((event) => event.ph === 'i').length, 4);
});

test('Export.FlameGraphDrawsToScaleAndZooms', async () => {
  const { page, problems } = await open(exported(graphTrace, 'graph.svg'));
  const box = (name: string) => page.locator(`#flame svg:has(> text:text-is("${name}")) rect`);
  const width = async (name: string) => (await box(name).boundingBox())?.width ?? 0;
  const whole = await width('vfs_read');
  assert.equal(((await width('copy_page')) / whole).toFixed(2), '0.30');
  await box('ext4_read').click();
  assert.equal(((await width('copy_page')) / whole).toFixed(2), '0.60');
  assert.deepEqual(problems, []);
});

test('Export.HtmlReportStandsAloneAndSorts', async () => {
  const { page, problems } = await open(exported(graphTrace, 'graph.html'));
  await page.getByRole('button', { name: 'Time' }).click();
  const first = await page.locator('tbody tr').first().locator('td').allTextContents();
  assert.deepEqual(first.slice(0, 4), ['vfs_read', '2', '200 us', '100 us']);
  assert.equal(await page.locator('#flame rect').count(), 4);
  assert.deepEqual(problems, []);
});

test('Export.TextFromATraceStaysText', async () => {
  const svg = await open(exported(eventTrace, 'events.svg'));
  assert(await svg.page.locator('text').allTextContents().then((all) => all.includes(hostileTask)));
  assert.equal(await svg.page.locator('parsererror').count(), 0);

  const { page, problems } = await open(exported(eventTrace, 'events.html'));
  assert.match(await page.locator('.warning').innerText(), /12 events lost/);
  await page.getByRole('searchbox').fill('onerror');
  const found = await page.locator('#events').innerText();
  assert(found.trim().startsWith(`${hostileTask}-200`) && found.endsWith(hostileText), found);
  assert.equal(await page.title(), 'events.txt');
  assert.deepEqual([...problems, ...svg.problems], []);
});

test('Export.CsvHoldsEventsCallsAndLosses', () => {
  const rows = csvRows(eventTrace);
  const allocation = rows.find((row) => row.name === 'kmalloc');
  assert.deepEqual([allocation?.comm, allocation?.fields], ["'=cmd()", '{"bytes":64}']);
  assert.match(allocation?.stack ?? '', /^\["kmalloc_trace.*alloc_file.*do_syscall_64/);
  assert.deepEqual(rows.filter((row) => row.type === 'loss').map((row) => row.lost), ['12']);
  assert.deepEqual(
    csvRows(graphTrace).slice(0, 4).map((row) => `${row.name} ${row.depth} ${row.duration_ns} ${row.self_ns}`),
    ['vfs_read 0 100000 30000', 'rw_verify_area 1 20000 20000', 'ext4_read 1 50000 20000', 'copy_page 2 30000 30000'],
  );
});

test('Export.TakesTheSelectionOfReport', () => {
  assert.equal(zond('export', graphTrace, '-f', 'folded', '-e', 'ext4_read', '--from', '+500us'),
    'ext4_read 20000\next4_read;copy_page 30000\n');
  const instants = chromeEvents(eventTrace, '--filter', 'bytes > 100', '-e', 'kmalloc').filter(({ ph }) => ph === 'i');
  assert.deepEqual(instants.map(({ args }) => args), [{ cpu: 1, fields: { bytes: 4096 } }]);
});

test('Export.KeepsEveryEventOfARealRecording', (context) => {
  const samples = join(checkout, '../shared/samples');
  if (!existsSync(samples)) return context.skip('../shared/samples is not there');
  for (const { name, events, switches } of [
    { name: 'trace.dat', events: 525, switches: 0 },
    { name: 'trace_idle.dat', events: 43, switches: 23 },
  ]) {
    const file = scratchFile(name, execFileSync('xz', ['-dc', join(samples, `${name}.xz`)], { maxBuffer: 1 << 30 }));
    const { packets } = readPerfetto(file);
    const count = (part: string) => packets.filter((packet) => packet.includes(part)).length;
    assert.deepEqual([count('sched_switch {'), count('TYPE_INSTANT')], [switches, events - switches], name);
    assert.equal(csvRows(file).length, events, name);
  }
});

test('Export.ReportStaysSmall', () => {
  const text = Array.from({ length: 60_000 }, (_, i) => line(`task-${1 + (i % 3000)}`, 0, i, `tick: n=${i}`));
  const report = exported(scratchFile('long.txt', text.join('')), 'long.html');
  assert(statSync(report).size < 1_000_000);
  assert.match(readFileSync(report, 'utf8'), /<td>tick<td data-value="60000">/);
  const head = `"$0" export "$1" -f chrome | head -c 1; echo " \${PIPESTATUS[0]}"`;
  assert.equal(execFileSync('bash', ['-c', head, program, scratchFile('long.txt')]).toString(), '{ 0\n');
});

test('Export.RefusesBadRequestsAndLosesNothing', () => {
  const old = scratchFile('old.json', 'old');
  const cases: [string[], number, RegExp][] = [
    [[eventTrace], 2, /expected --format/],
    [[eventTrace, '--format', 'perfeto'], 2, /did you mean perfetto/],
    [['-o', old], 2, /expected one recording/],
    [[eventTrace, '-f', 'csv', '-o', eventTrace], 2, /the recording itself/],
    [[scratchFile('prose.txt', 'no trace\n'), '-o', old], 1, /prose.txt/],
    [[eventTrace, '-o', old, '-e', 'kmaloc'], 1, /did you mean kmalloc/],
    [[eventTrace, '-o', scratchFile('no/such.json')], 1, /cannot write/],
    [[eventTrace, '-f', 'csv', '-o', '/dev/full'], 1, /No space left/],
  ];
  for (const [words, status, message] of cases) {
    const result = attempt('export', ...words);
    assert.match(result.stderr, message);
    assert.equal(result.status, status, result.stderr);
  }
  assert.equal(readFileSync(old, 'utf8'), 'old');
});
