import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import playwright, { type BrowserType, chromium } from 'playwright-core';

// scripts/web runs everything from web/.
export const checkout = resolve('..');
export const program = join(checkout, 'build/release/zond');

const scratch = mkdtempSync(join(tmpdir(), 'zond-web.'));
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }));

export function scratchFile(name: string, content?: string | Buffer): string {
  const path = join(scratch, name);
  if (content !== undefined) writeFileSync(path, content);
  return path;
}

export function attempt(...words: string[]) {
  return spawnSync(program, words, { encoding: 'utf8', maxBuffer: 1 << 30, timeout: 120_000 });
}

export function zond(...words: string[]): string {
  const { status, stdout, stderr } = attempt(...words);
  assert.equal(status, 0, stderr);
  return stdout;
}

export function records<T>(type: string, ...words: string[]): T[] {
  return recordsOf(type, zond(...words, '--json'));
}

export function recordsOf<T>(type: string, output: string): T[] {
  const lines = output.trim().split('\n');
  return lines.map((line) => JSON.parse(line) as T & { type: string }).filter((record) => record.type === type);
}

const pathOf = (name: string) =>
  execFileSync('sh', ['-c', `command -v ${name}`])
    .toString()
    .trim();

// Playwright's documented driver needs its own build of Firefox. This one speaks WebDriver BiDi to a stock one.
export function launchFirefox() {
  const { _bidiFirefox } = playwright as unknown as { _bidiFirefox: BrowserType };
  return _bidiFirefox.launch({ executablePath: process.env.FIREFOX ?? pathOf('firefox-esr') });
}

export function launchChromium() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? pathOf('chromium'),
    args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'],
  });
}
