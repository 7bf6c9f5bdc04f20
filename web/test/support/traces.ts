import { join } from 'node:path';
import { checkout, scratchFile } from './zond';

// Made-up traces in the kernel's text, whose right answers are known.

export const hostileTask = '<script>';
export const hostileText = `</script><img src=x onerror="document.title='run'">]]>&;`;

export function line(task: string, cpu: number, microseconds: number, text: string, flags = '.....'): string {
  return `${task.padStart(20)} [00${cpu}] ${flags} ${(10 + microseconds / 1e6).toFixed(6)}: ${text}\n`;
}

export function change(from: string, state: string, to: string): string {
  const side = (role: string, [name, id]: string[]) => `${role}_comm=${name} ${role}_pid=${id} ${role}_prio=120`;
  return `sched_switch: ${side('prev', from.split('-'))} prev_state=${state} ==> ${side('next', to.split('-'))}`;
}

// On CPU 0, app runs for 1000 us and marks a frame of 700 us with a draw of 300 us in it. An interrupt takes 50 us.
export const eventTrace = scratchFile(
  'events.txt',
  line('<idle>-0', 0, 0, change('swapper/0-0', 'R', 'app-100'), 'd..2.') +
    line('app-100', 0, 100, 'tracing_mark_write: B|100|frame') +
    line('app-100', 0, 200, 'tracing_mark_write: B|100|draw') +
    line('app-100', 0, 250, 'tracing_mark_write: C|100|queue|7') +
    line('app-100', 0, 300, 'irq_handler_entry: irq=24 name=eth0', 'd.h1.') +
    line('app-100', 0, 350, 'irq_handler_exit: irq=24 ret=handled', 'd.h1.') +
    line('app-100', 0, 500, 'tracing_mark_write: E|100') +
    line('app-100', 0, 550, 'tracing_mark_write: C|100|queue|-2.5') +
    line('app-100', 0, 800, 'tracing_mark_write: E|100') +
    line('app-100', 0, 900, `sched_waking: comm=${hostileTask} pid=200 prio=120 target_cpu=000`, 'd..2.') +
    line('app-100', 0, 1000, change('app-100', 'D', `${hostileTask}-200`), 'd..2.') +
    line(`${hostileTask}-200`, 0, 1100, `tracing_mark_write: ${hostileText}`) +
    line('=cmd()-300', 1, 1150, 'kmalloc: bytes=64') +
    line('=cmd()-300', 1, 1151, '<stack trace>') +
    ' => kmalloc_trace\n => alloc_file\n => do_syscall_64\n' +
    'CPU:1 [LOST 12 EVENTS]\n' +
    line('=cmd()-300', 1, 1300, 'kmalloc: bytes=4096') +
    line(`${hostileTask}-200`, 0, 1500, change(`${hostileTask}-200`, 'S', 'swapper/0-0'), 'd..2.'),
);

function readCall(microseconds: number): string {
  const step = (offset: number, duration: number | null, text: string) => {
    const length = (duration === null ? '' : `${duration.toFixed(3)} us`).padStart(12);
    return `   ${(10 + (microseconds + offset) / 1e6).toFixed(6)} |   0)    cat-12    | ${length} |  ${text}\n`;
  };
  return (
    step(0, null, 'vfs_read() {') +
    step(10, 20, '  rw_verify_area();') +
    step(40, null, '  ext4_read() {') +
    step(50, 30, '    copy_page();') +
    step(90, 50, '  }') +
    step(100, 100, '}')
  );
}

// 49 samples of 20.4 ms, all in spin(): 30 under half(), 13 under three_tenths() and 6 under fifth().
export const profileTrace = join(checkout, 'tests/data/recordings/profile.dat');

export const slowTrace = join(checkout, 'tests/data/recordings/slow.dat');
export const spansTrace = join(checkout, 'tests/data/recordings/spans.dat');

// Three calls of handle() in tests/programs/graphs/tree.c.
export const programTrace = join(checkout, 'tests/data/recordings/program-graph.dat');

// Two calls of 100 us. Each has 30 us to itself, 20 in rw_verify_area, 20 in ext4_read and 30 in copy_page under that.
export const graphTrace = scratchFile('graph.txt', `# tracer: function_graph\n${readCall(0)}${readCall(1000)}`);
