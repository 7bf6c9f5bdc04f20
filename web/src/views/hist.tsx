import { useState } from 'preact/hooks';
import { type Output, recordsIn, type Session } from '../api';
import { countOf, formatCount, formatTime, percent } from '../format';
import { useAnswer } from '../hooks';
import { type Bar, Columns, Meter } from '../widgets/bars';
import { Empty } from '../widgets/notices';
import { ChartFrame } from './chart_frame';

type Key = Record<string, unknown>;
type Wide = number | string; // a string if JavaScript would round it

interface Bucket {
  key: Key;
  hits: number;
  low?: Wide | null;
  high?: Wide;
}

interface Distribution {
  key: Key;
  hits: number;
  avg: Wide;
  p50: Wide;
  p99: Wide;
}

function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.join('\n');
  return typeof value === 'string' ? value : value === null ? '?' : JSON.stringify(value);
}

const compact = new Intl.NumberFormat('en-US', { notation: 'compact' });

// Each bucket ends at a power of two, and zond leaves out the empty ones. A label stands at a bar's left edge.
function barsOf(buckets: Bucket[], isTime: boolean): Bar[] {
  const amount = (value: number) => (isTime ? formatTime(value) : formatCount(value));
  const barOf = (low: number, high: number, hits: number) => ({
    hits,
    label: isTime || low < 10_000 ? amount(Math.max(low - 1, 0)) : compact.format(low),
    title: low === high ? amount(low) : `${amount(low)} to ${amount(high)}`,
  });
  const bars: Bar[] = [];
  let end = Infinity;
  for (const { low, high = 0, hits } of buckets) {
    if (low === null || low === undefined) {
      bars.push({ hits, label: '< 0', title: 'under 0' });
      continue;
    }
    for (; 2 * end < +high; end *= 2) bars.push(barOf(end + 1, 2 * end, 0));
    bars.push(barOf(+low, +high, hits));
    end = Math.max(1, +high);
  }
  return bars;
}

function Distributions({ output, isTime }: { output: Output; isTime: boolean }) {
  const buckets = new Map<string, Bucket[]>();
  for (const bucket of recordsIn<Bucket>(output, 'bucket')) {
    const key = JSON.stringify(bucket.key);
    buckets.set(key, [...(buckets.get(key) ?? []), bucket]);
  }
  const amount = (value: Wide) => (isTime ? formatTime(+value) : formatCount(Math.round(+value)));
  return (
    <div class="cards">
      {recordsIn<Distribution>(output, 'distribution').map(({ key, hits, avg, p50, p99 }) => {
        const title = Object.values(key).map(textOf).join(', ') || 'all';
        return (
          <section class="card" key={JSON.stringify(key)}>
            <h3>
              <code>{title}</code>
              <small>
                {countOf(hits, 'hit')} · avg {amount(avg)} · p50 ~{amount(p50)} · p99 ~{amount(p99)}
              </small>
            </h3>
            <Columns label={title} bars={barsOf(buckets.get(JSON.stringify(key)) ?? [], isTime)} />
          </section>
        );
      })}
    </div>
  );
}

function Histogram({ output, isTime }: { output: Output; isTime: boolean }) {
  const buckets = recordsIn<Bucket>(output, 'bucket');
  const [first] = buckets;
  if (!first) return <Empty title="No hits" />;
  if (first.high !== undefined) return <Distributions output={output} isTime={isTime} />;
  const sum = buckets.reduce((total, bucket) => total + bucket.hits, 0);
  const most = Math.max(...buckets.map((bucket) => bucket.hits));
  return (
    <table>
      <thead>
        <tr>
          {Object.keys(first.key).map((name) => (
            <th key={name}>{name}</th>
          ))}
          <th class="number">Hits</th>
          <th class="number">Share</th>
          <th class="chart" />
        </tr>
      </thead>
      <tbody>
        {buckets.map(({ key, hits }) => (
          <tr>
            {Object.values(key).map((value) => (
              <td class="code">{textOf(value)}</td>
            ))}
            <td class="number">{formatCount(hits)}</td>
            <td class="number faint">{percent(hits, sum)}</td>
            <td>
              <Meter part={hits} whole={most} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

interface Question {
  probes: string;
  by: string;
  of: string;
}

interface Props {
  session: Session;
  asked: Question | undefined;
  onAsk: (question: Question) => void;
}

export function HistView({ session, asked, onAsk }: Props) {
  const [draft, setDraft] = useState(asked ?? { probes: '', by: 'comm', of: '' });
  const isOwn = session.verb === 'hist';
  const busiest = useAnswer('counts', isOwn ? null : { count: 200 }).data?.rows.map((row) => row.probe || row.name);
  if (isOwn) {
    return (
      <ChartFrame session={session} question={{}}>
        {(output) => <Histogram output={output} isTime={session.command.includes(' --of duration')} />}
      </ChartFrame>
    );
  }

  const input = (name: keyof Question, label: string, example?: string) => (
    <label>
      {label}
      <input
        list={name === 'probes' ? 'recorded' : undefined}
        placeholder={example}
        spellcheck={false}
        value={draft[name]}
        onInput={(event) => setDraft({ ...draft, [name]: event.currentTarget.value })}
      />
    </label>
  );
  return (
    <>
      <form
        class="toolbar"
        onSubmit={(event) => {
          event.preventDefault();
          onAsk({ ...draft, probes: draft.probes || (busiest?.[0] ?? '') });
        }}
      >
        {input('probes', 'Event', busiest?.[0])}
        {input('by', 'by', 'comm, cpu, a field')}
        {input('of', 'of', 'duration, a field')}
        <datalist id="recorded">{busiest?.map((probe) => <option value={probe} />)}</datalist>
        <button type="submit">Chart</button>
      </form>
      {asked ? (
        <ChartFrame key={JSON.stringify(asked)} session={session} question={{ verb: 'hist', ...asked }}>
          {(output) => <Histogram output={output} isTime={asked.of.trim() === 'duration'} />}
        </ChartFrame>
      ) : (
        <Empty title="How is a field, or the duration, distributed?">Name an event of this recording above.</Empty>
      )}
    </>
  );
}
