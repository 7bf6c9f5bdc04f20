import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Browser, Page } from 'playwright-core';
import { program } from './zond';

// Generous, because the machine may be emulating guests meanwhile. No test waits this long unless it fails.
const patience = 90_000;

export const startServer = (...words: string[]) => startServerBy(program, ['ui', ...words]);

export async function startServerBy(command: string, words: string[]) {
  const server = spawn(command, words, { stdio: ['ignore', 'pipe', 'pipe'] });
  let errors = '';
  server.stderr.on('data', (data: Buffer) => (errors += data.toString()));
  const exit = once(server, 'close') as Promise<[number | null]>;
  const printed = new Promise<[string]>((resolve) =>
    createInterface(server.stdout).on('line', (line) => /http:\S+/.exec(line)?.forEach((found) => resolve([found]))),
  );
  const [address] = await Promise.race([printed, exit]);
  assert(typeof address === 'string', errors);
  return {
    address,
    pid: server.pid ?? 0,
    async stop(signal: NodeJS.Signals = 'SIGINT') {
      server.kill(signal);
      return (await exit)[0];
    },
  };
}

export type Server = Awaited<ReturnType<typeof startServer>>;

// `problems` gets script errors, breaches of the content policy, and requests that go anywhere else.
export async function openPage(browser: Browser, address: string, problems: string[] = []): Promise<Page> {
  const permissions = browser.browserType().name() === 'chromium' ? ['clipboard-read', 'clipboard-write'] : undefined;
  const page = await browser.newPage({ viewport: { width: 1360, height: 800 }, permissions });
  page.setDefaultTimeout(patience);
  page.on('pageerror', (error) => problems.push(error.stack ?? error.message));
  page.on('console', (message) => message.text().includes('Content Security Policy') && problems.push(message.text()));
  page.on('request', (request) => request.url().startsWith(address.replace(/#.*/, '')) || problems.push(request.url()));
  await page.goto(address);
  return page;
}

// Runs `zond ui WORDS...` and a page of it, and fails if either misbehaves.
export async function withPage(
  browser: Browser,
  words: string[] | Server,
  use: (page: Page, server: Server) => Promise<void>,
) {
  const server = Array.isArray(words) ? await startServer(...words) : words;
  const problems: string[] = [];
  let page: Page | undefined;
  try {
    page = await openPage(browser, server.address, problems);
    await use(page, server);
  } finally {
    await page?.close();
    await server.stop();
  }
  assert.deepEqual(problems, []);
}

// Repeats the assertions in `check` until they hold.
export async function eventually(check: () => Promise<void> | void): Promise<void> {
  for (const end = Date.now() + patience; ; await sleep(50)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > end) throw error;
    }
  }
}

export function becomes<T>(read: () => Promise<T> | T, expected: T): Promise<void> {
  return eventually(async () => assert.deepEqual(await read(), expected));
}

export function says(page: Page, selector: string, pattern: RegExp): Promise<void> {
  return eventually(async () => assert.match((await page.locator(selector).allTextContents()).join('\n'), pattern));
}

// The rows on the screen, each as those of its cells with spaces between.
export function rowsOf(page: Page, ...columns: number[]): Promise<string[]> {
  return page
    .locator('main [role=row]:has([role=gridcell]), main tbody tr')
    .evaluateAll(
      (rows, wanted) => rows.map((row) => wanted.map((i) => row.children[i]?.textContent ?? '').join(' ')),
      columns,
    );
}

export function showView(page: Page, name: string): Promise<void> {
  return page.getByRole('tab', { name }).click();
}

// Types into a field of the filter, or of a view's question.
export async function ask(page: Page, label: string, text: string): Promise<void> {
  await page.locator('main').getByLabel(label, { exact: true }).fill(text);
  await page.keyboard.press('Enter');
}

export async function addProbe(page: Page, probe: string): Promise<void> {
  await page.getByRole('combobox', { name: 'Probes' }).fill(probe);
  await page.keyboard.press('Enter');
}
