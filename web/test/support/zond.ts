import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { chromium } from 'playwright-core';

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
  const lines = zond(...words, '--json').trim().split('\n');
  return lines.map((line) => JSON.parse(line) as T & { type: string }).filter((record) => record.type === type);
}

export function launchChromium() {
  return chromium.launch({
    executablePath: process.env.CHROMIUM ?? execFileSync('sh', ['-c', 'command -v chromium']).toString().trim(),
    args: ['--disable-gpu', '--disable-quic', '--disable-background-networking', '--disable-component-update'],
  });
}
