export const verbs = ['count', 'trace', 'graph', 'hist', 'latency'] as const;
export type Verb = (typeof verbs)[number];

export const questions: Record<Verb, string> = {
  count: 'How often, and for how long?',
  trace: 'What happened? A line for each hit.',
  graph: 'What does it call, and where does its time go?',
  hist: 'How is a field, or the duration, distributed?',
  latency: 'What waited longest, and why?',
};

export const kindsWithEvents = ['wakeup', 'irq', 'workqueue', 'syscall', 'block', 'lock'] as const;
export const tracerKinds = ['irqsoff', 'preemptoff', 'preemptirqsoff', 'hwlat', 'osnoise', 'timerlat', 'stack'];

// The names are those of src/ui/form.cpp, which takes of them what the verb has a use for.
export const emptyForm = {
  verb: 'count' as Verb,
  probes: [] as string[],
  kind: 'wakeup',
  by: '',
  of: '',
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
};

export type Form = typeof emptyForm;

export interface Example {
  title: string;
  form: Partial<Form> & { verb: Verb };
  view?: 'timeline';
}

export const examples: Example[] = [
  { title: 'Which file operations are busy?', form: { verb: 'count', probes: ['vfs_*'] } },
  { title: 'Who opens which files?', form: { verb: 'trace', probes: ['syscall:openat'] } },
  { title: 'Where does a read spend its time?', form: { verb: 'graph', probes: ['vfs_read'], offCpu: true } },
  {
    title: 'What runs on each CPU?',
    form: { verb: 'trace', probes: ['sched:sched_switch', 'irq:*'] },
    view: 'timeline',
  },
  {
    title: 'How much does each task allocate?',
    form: { verb: 'hist', probes: ['kmem:kmalloc'], by: 'comm', of: 'bytes_req' },
  },
  { title: 'Who waits longest for a CPU?', form: { verb: 'latency', kind: 'wakeup' } },
];

export function formOf(example: Example): Form {
  return { ...emptyForm, duration: '5', ...example.form };
}

// A probe is WHERE [VALUE...] [if CONDITION]. A name with spaces is in double quotes.
export function partsOf(probe: string) {
  const [where = '', ...rest] = probe.match(/(?:"[^"]*"|\S)+/g) ?? [];
  const end = rest.includes('if') ? rest.indexOf('if') : rest.length;
  return { where, values: rest.slice(0, end), condition: rest.slice(end) };
}
