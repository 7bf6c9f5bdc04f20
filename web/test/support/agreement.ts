// Each of these shows a view, and checks that its numbers are those of the command line with the same `words`.
import assert from 'node:assert/strict';
import type { Page } from 'playwright-core';
import { formatCount, formatTime } from '../../src/format';
import { becomes, eventually, rowsOf, says, showView } from './page';
import { attempt, recordsOf } from './zond';

type Fields = Record<string, number | null> & { name: string };

// A damaged file has an answer, and ends in an error all the same.
function answer<T = Fields>(type: string, ...words: string[]): T[] {
  const { stdout, stderr } = attempt(...words, '--json');
  const found = recordsOf<T>(type, stdout || '{}');
  assert(found.length > 0, `${words.join(' ')} has no ${type}: ${stderr}`);
  return found;
}

// A list has only the rows that fit on the screen.
function listBeginsWith(page: Page, columns: number[], expected: string[]) {
  return eventually(async () => {
    const rows = await rowsOf(page, ...columns);
    assert.deepEqual(rows, expected.slice(0, Math.max(rows.length, Math.min(expected.length, 6))));
  });
}

const cells = (record: Fields, ...keys: string[]) =>
  keys.map((key) => (key.endsWith('_ns') ? formatTime(record[key]) : formatCount(record[key] ?? NaN))).join(' ');

export async function countAgrees(page: Page, ...words: string[]) {
  await showView(page, 'count');
  const rows = answer('count', 'count', ...words);
  const expected = rows.map(
    (row) => `${row.name} ${cells(row, 'hits', 'total_ns', 'avg_ns', 'p50_ns', 'p99_ns', 'max_ns')}`,
  );
  await listBeginsWith(page, [0, 2, 4, 5, 6, 7, 8], expected);
}

export async function traceAgrees(page: Page, ...words: string[]) {
  await showView(page, 'trace');
  const events = answer<{ comm: string; tid: number; cpu: number }>('event', 'trace', ...words);
  await says(page, '.toolbar [role=status]', new RegExp(`^${formatCount(events.length)} rows?( and|$)`));
  const rows = (await rowsOf(page, 1, 2)).filter((row) => !row.startsWith(' '));
  assert.deepEqual(
    rows,
    events.slice(0, rows.length).map(({ comm, tid, cpu }) => `${comm}-${tid} ${cpu}`),
  );
}

export async function graphAgrees(page: Page, ...words: string[]) {
  await showView(page, 'graph');
  await page.getByRole('button', { name: 'Unfold all' }).click();
  const nodes = answer('node', 'graph', '--summary', ...words);
  await listBeginsWith(
    page,
    [0, 1, 2, 5],
    nodes.map((node) => `${node.name} ${cells(node, 'hits', 'total_ns', 'self_ns')}`),
  );
}

// For one key, and at most one sum.
export async function histAgrees(page: Page, ...words: string[]) {
  await showView(page, 'hist');
  const buckets = answer<{ key: object; hits: number; sums?: Record<string, number> }>('bucket', 'hist', ...words);
  const sumOf = (sums = {}) =>
    Object.entries<number>(sums).map(([name, sum]) => (name === 'duration' ? formatTime : formatCount)(sum));
  const expected = buckets.map(
    ({ key, hits, sums }) => `${Object.values(key).join()} ${formatCount(hits)} ${sumOf(sums).join()}`,
  );
  await becomes(() => rowsOf(page, 0, 1, 3), expected);
}

export async function latencyAgrees(page: Page, ...words: string[]) {
  await showView(page, 'latency');
  const rows = answer('latency', 'latency', ...words);
  const columns = ['name', 'hits', 'p50_ns', 'p99_ns', 'max_ns'].map(
    (key) => Object.keys(rows[0] ?? {}).indexOf(key) - 2,
  );
  const shown = async () => (await rowsOf(page, ...columns)).slice(-rows.length);
  await becomes(
    shown,
    rows.map((row) => `${row.name} ${cells(row, 'hits', 'p50_ns', 'p99_ns', 'max_ns')}`),
  );
}

export async function profileAgrees(page: Page, ...words: string[]) {
  await showView(page, 'profile');
  const functions = answer('function', 'profile', ...words);
  await listBeginsWith(
    page,
    [0, 1, 4],
    functions.map((row) => `${row.name} ${cells(row, 'self_ns', 'total_ns')}`),
  );
}

export async function slowAgrees(page: Page, ...words: string[]) {
  await showView(page, 'slow');
  const [slow] = answer('slow', 'slow', ...words);
  assert(slow);
  await says(
    page,
    '.card h3',
    new RegExp(`${slow.slow_hits} of ${slow.hits} calls took over .*: ${cells(slow, 'slow_avg_ns')} each`),
  );
  await listBeginsWith(
    page,
    [0, 1],
    answer('cause', 'slow', ...words).map((cause) => cells(cause, 'slow_ns', 'typical_ns')),
  );
}

export async function diffAgrees(page: Page, ...words: string[]) {
  await showView(page, 'diff');
  const changes = answer<{ name: string; before: Fields | null; after: Fields | null }>('change', 'diff', ...words);
  const both = (change: (typeof changes)[number], key: string) =>
    [change.before, change.after].map((side) => (side ? cells(side, key) : '–'));
  const expected = changes.map((change) =>
    [change.name, ...['hits', 'self_ns', 'total_ns'].flatMap((key) => both(change, key))].join(' '),
  );
  await becomes(() => rowsOf(page, 0, 1, 2, 3, 4, 5, 6), expected);
}
