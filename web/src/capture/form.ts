import type { Query, Session } from '../api';

export const verbs = ['count', 'trace', 'graph', 'hist', 'latency', 'profile', 'slow'] as const;
export type Verb = (typeof verbs)[number];

export const questions: Record<Verb, string> = {
  count: 'How often, and for how long?',
  trace: 'What happened? A line for each hit.',
  graph: 'What does it call, and where does its time go?',
  hist: 'How is a field, or the duration, distributed?',
  latency: 'What waited longest, and why?',
  profile: 'Where does the time go?',
  slow: 'Why were the slow calls slow?',
};

export const kindsWithEvents = ['wakeup', 'irq', 'workqueue', 'syscall', 'block', 'lock'] as const;
export const tracerKinds = ['irqsoff', 'preemptoff', 'preemptirqsoff', 'hwlat', 'osnoise', 'timerlat', 'stack'];

export const profileTimes = ['on-CPU', 'off-CPU', 'both'] as const;

// The names are those of src/ui/form.cpp, which takes of them what the verb has a use for.
export const emptyForm = {
  verb: 'count' as Verb,
  probes: [] as string[],
  kind: 'wakeup',
  by: '',
  of: '',
  sum: '',
  time: 'on-CPU' as (typeof profileTimes)[number],
  rate: '',
  depth: '',
  over: '',
  condition: '',
  pid: '',
  tid: '',
  comm: '',
  buffer: '',
  duration: '',
  returns: false,
  stack: false,
  userStack: false,
  offCpu: false,
  kernel: false,
  decode: false,
  open: false,
  view: '', // these two say how the results are shown first
  sort: '',
};

export type Form = typeof emptyForm;

export function queryOf(form: Form, target: number): Query {
  const offCpu = form.verb === 'profile' ? form.time === 'off-CPU' : form.offCpu;
  const rate = form.verb === 'profile' && offCpu ? '' : form.rate;
  return { ...form, target, offCpu, rate, wall: form.time === 'both' };
}

// What a capture was started with, by whichever page.
export function sentFor(session: Session | null | undefined): { form: Form; target: number } | undefined {
  if (!session?.form) return undefined;
  const sent = new URLSearchParams(session.form);
  const entries = Object.entries(emptyForm).map(([name, blank]) => [
    name,
    Array.isArray(blank) ? sent.getAll(name) : typeof blank === 'boolean' ? sent.has(name) : (sent.get(name) ?? blank),
  ]);
  return { form: Object.fromEntries(entries) as Form, target: +(sent.get('target') ?? 0) };
}

// A probe is WHERE [VALUE...] [if CONDITION]. A name with spaces is in double quotes.
export function partsOf(probe: string) {
  const [where = '', ...rest] = probe.match(/(?:"[^"]*"|\S)+/g) ?? [];
  const end = rest.includes('if') ? rest.indexOf('if') : rest.length;
  return { where, values: rest.slice(0, end), condition: rest.slice(end) };
}

export const isSpan = (probe: string) => /\suntil\s/.test(probe);
