import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { checkout, scratchFile } from './zond';

// The guest that `scripts/guest/board amd64` has booted. Under emulation, its dropbear logs in quickest.
const config = process.env.BOARD_SSH_CONFIG;
assert(config, 'this needs a guest to connect to: run it under scripts/guest/board amd64');

export const onBoard = ['--on', 'root@dropbear', '--ssh-option', `-F ${config}`];

export const loginOptions = ['-F', config];

export const kernelFolder = execFileSync(join(checkout, 'scripts/guest/kernel'), ['6.12'], { encoding: 'utf8' }).trim();

export const runOnBoard = (script: string) =>
  execFileSync('ssh', [...loginOptions, '-nq', 'dropbear', script], { encoding: 'utf8', timeout: 120_000 });

// Only now, because the kernel's folder is in the real cache.
process.env.XDG_CACHE_HOME = scratchFile('cache');

export const tracingState = () =>
  runOnBoard(
    'cd /sys/kernel/tracing; grep "" current_tracer tracing_on trace_clock set_event dynamic_events ' +
      'set_ftrace_filter set_ftrace_pid set_graph_function; echo instances/* /run/zond/*; pidof zond-agent; true',
  );
