import manual from '../../../docs/recipes.md';
import { emptyForm, type Form, verbs } from './form';

export interface Recipe {
  title: string;
  form: Form;
  needsPid: boolean;
}

const sample = (title: string, form: Partial<Form>) => ({
  title,
  form: { ...emptyForm, duration: '5', ...form },
  needsPid: false,
});

const firstLooks: Recipe[] = [
  sample('Which file operations are busy', { verb: 'count', probes: ['vfs_*'] }),
  sample('Who opens which files', { verb: 'trace', probes: ['syscall:openat'] }),
  sample('Where a read spends its time', { verb: 'graph', probes: ['vfs_read'], offCpu: true }),
  sample('What runs on each CPU', { verb: 'trace', probes: ['sched:sched_switch', 'irq:*'], view: 'timeline' }),
  sample('How much each task allocates', { verb: 'hist', probes: ['kmem:kmalloc'], by: 'comm', of: 'bytes_req' }),
];

const flags: Record<string, Partial<Form>> = {
  '--open': { open: true },
  '--decode': { decode: true },
  '--off-cpu': { time: 'off-CPU' },
  '--histogram': {},
};

// Null for the options that the page does without: it draws as it goes, and the pid is only an example.
const valueOptions: Record<string, keyof Form | null> = {
  '--by': 'by',
  '--of': 'of',
  '--sum': 'sum',
  '--sort': 'sort',
  '-d': 'duration',
  '-p': null,
  '-o': null,
  '--interval': null,
};

// None for a line that the form cannot say.
function recipesOf(title: string, line: string): Recipe[] {
  const [name, ...words] = (line.match(/'[^']*'|\S+/g) ?? []).map((word) => word.replaceAll("'", ''));
  const verb = verbs.find((each) => each === name);
  if (!verb) return [];
  const form: Form = { ...emptyForm, verb, probes: [] };
  const needsPid = words.includes('-p');
  for (let word; (word = words.shift()) !== undefined;) {
    const field = valueOptions[word];
    if (field !== undefined) Object.assign(form, field === null ? void words.shift() : { [field]: words.shift() });
    else if (word in flags) Object.assign(form, flags[word]);
    else if (word.startsWith('-')) return [];
    else if (verb === 'latency') form.kind = word;
    else form.probes.push(word);
  }
  return [{ title, form, needsPid }];
}

// Those of the manual, so that there is one list to keep right.
export const symptoms = [
  { title: 'A first look', recipes: firstLooks },
  ...manual
    .split(/^## /m)
    .slice(1)
    .map((section) => ({
      title: section.slice(0, section.indexOf('\n')),
      recipes: [...section.matchAll(/^\| (.+) \| `zond (.+)` \|$/gm)].flatMap(([, title = '', line = '']) =>
        recipesOf(title, line),
      ),
    })),
];
