// bench RUNS MOST_MB FILE...: the timed part of bench/ui. Its clocks are the browser's, and stop at a drawn frame.
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import type { Page } from 'playwright-core';
import { showView, startServer } from './support/page';
import { launchChromium, zond } from './support/zond';

const mostTimesCount = 2;
const mostForZoom = 200;

// Does something to an element, and gives the milliseconds until the server's answer is on the screen.
function timed(page: Page, selector: string, action: { wheel: number } | { scroll: number } | { click: number }) {
  return page.locator(selector).evaluateAll(async (elements, action) => {
    const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const element = elements['click' in action ? Math.floor(action.click * elements.length) : 0] as HTMLElement;
    const { x, y, width } = element.getBoundingClientRect();
    const start = performance.now();
    if ('click' in action) element.click();
    else if ('scroll' in action) element.scrollTo(0, action.scroll * element.scrollHeight);
    else element.dispatchEvent(new WheelEvent('wheel', { deltaY: action.wheel, clientX: x + 0.6 * width, clientY: y }));
    do await frame();
    while (document.querySelector('[aria-busy=true]'));
    await frame();
    return performance.now() - start;
  }, action);
}

async function each<T>(steps: T[], measure: (step: T) => Promise<number>): Promise<number[]> {
  const times = [];
  for (const step of steps) times.push(await measure(step));
  return times;
}

async function open(page: Page, view: string) {
  const start = Date.now();
  await showView(page, view);
  await page.locator('[role=gridcell], .empty').first().waitFor();
  await page.locator('[aria-busy=true]').first().waitFor({ state: 'detached' });
  return Date.now() - start;
}

const shares = Array.from({ length: 12 }, (_, i) => ((i * 5) % 12) / 12 + 0.04);

async function measure(file: string) {
  // The browser is open already, as a user's is.
  const page = await browser.newPage({ viewport: { width: 1360, height: 800 } });
  page.setDefaultTimeout(600_000);
  await page.waitForTimeout(1000);
  const countStart = Date.now();
  zond('count', '-i', file);
  const count = Date.now() - countStart;

  const start = Date.now();
  const server = await startServer(file);
  await page.goto(server.address);
  const hasRows = () => document.querySelector('[role=gridcell]') && Date.now();
  const firstView = ((await (await page.waitForFunction(hasRows)).jsonValue()) ?? Infinity) - start;
  const events = await page.locator('.facts span').first().textContent();

  const timeline = await open(page, 'timeline');
  const wheel = [...shares.map(() => -400), ...shares.map(() => 400)];
  const zooms = await each(wheel, (wheel) => timed(page, '.plot', { wheel }));
  const trace = await open(page, 'trace');
  const jumps = await each(shares, (scroll) => timed(page, '.scroller', { scroll }));
  await open(page, 'count');
  await open(page, 'graph');
  const flames = [];
  for (const click of (await page.locator('.flame [title]').count()) > 0 ? shares : []) {
    flames.push(
      await timed(page, '.flame [title]', { click }),
      await timed(page, '.view .toolbar button', { click: 0 }),
    );
  }
  const kibibytes = +(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${server.pid}/status`, 'utf8'))?.[1] ?? NaN);
  await page.close();
  await server.stop();
  return {
    events,
    count,
    firstView,
    timeline,
    trace,
    zooms,
    jumps,
    flames,
    megabytes: Math.round((kibibytes * 1024) / 1e6),
  };
}

function spread(times: number[]): string {
  const sorted = [...times].sort((a, b) => a - b).map(Math.round);
  return times.length === 0 ? '-' : `${sorted[sorted.length >> 1]} (${sorted.at(-1)})`;
}

const [runs = '3', mostMegabytes = '300', ...files] = process.argv.slice(2);
const browser = await launchChromium();
const titles = 'size | count -i | first view | timeline | list | timeline zoom | flame zoom | jump in the list';
console.log(`| ms, median (worst) | ${titles} | first view / count -i | peak MB |`);
for (const file of files) {
  const all: Awaited<ReturnType<typeof measure>>[] = [];
  for (let run = 0; run < +runs; ++run) all.push(await measure(file));
  const columns = ['count', 'firstView', 'timeline', 'trace', 'zooms', 'flames', 'jumps'] as const;
  const cells = columns.map((column) => spread(all.flatMap((run) => run[column])));
  const ratio = all.map((run) => run.firstView / run.count).sort((a, b) => a - b)[all.length >> 1] ?? Infinity;
  const peak = Math.max(...all.map((run) => run.megabytes));
  const slowestZoom = Math.max(...all.flatMap((run) => [...run.zooms, ...run.flames]));
  const isOver = ratio > mostTimesCount || slowestZoom > mostForZoom || peak > +mostMegabytes;
  const row = [basename(file), all[0]?.events, ...cells, ratio.toFixed(2), peak];
  console.log(`| ${row.join(' | ')} |${isOver ? ' OVER ITS LIMIT' : ''}`);
  if (isOver) process.exitCode = 1;
}
await browser.close();
