import { type Answers, parseExactly } from '../api';
import { formatTime } from '../format';
import { toEvents } from '../place';
import { Link } from '../widgets/link';
import { meaningOf } from './flags';

type Hit = Extract<Answers['row'], { details: string }>;

interface Details {
  fields: Record<string, unknown>;
  decoded?: Record<string, string>;
  stack?: string[];
  unfinished?: string;
}

const entry = (name: string, value: string) => [<dt>{name}</dt>, <dd>{value}</dd>];

export function HitDetails({ hit, onClose }: { hit: Hit; onClose: () => void }) {
  const { fields, decoded = {}, stack = [], unfinished } = parseExactly<Details>(hit.details);
  const flags = [...hit.flags].flatMap((letter, place) => (letter === '.' ? [] : meaningOf(letter, place)));
  const textOf = (name: string, value: unknown) =>
    [typeof value === 'string' ? value : JSON.stringify(value), decoded[name] ?? []].flat().join('\n');
  return (
    <aside class="details" aria-label="Details">
      <h3>
        <code>{hit.name}</code>
        <button class="icon" aria-label="Close the details" onClick={onClose}>
          ×
        </button>
      </h3>
      <p class="code">{hit.text}</p>
      <dl>
        <dt>task</dt>
        <dd>{hit.tid > 0 ? <Link to={toEvents({ tid: `${hit.tid}` })}>{hit.task}</Link> : hit.task}</dd>
        {entry('CPU', `${hit.cpu}`)}
        {hit.time && entry('time', hit.time)}
        {hit.duration !== null && entry('duration', formatTime(hit.duration))}
        {unfinished && entry('unfinished', unfinished)}
        {flags.length > 0 && entry('flags', flags.join('\n'))}
      </dl>
      {Object.keys(fields).length > 0 && <h4>Fields</h4>}
      <dl>{Object.entries(fields).map(([name, value]) => entry(name, textOf(name, value)))}</dl>
      {stack.length > 0 && <h4>Stack</h4>}
      <ol class="code">
        {stack.map((frame, i) => (
          <li key={i}>{frame}</li>
        ))}
      </ol>
    </aside>
  );
}
