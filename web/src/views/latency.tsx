import { type Output, recordsIn, type Session } from '../api';
import { kindsWithEvents } from '../capture/form';
import { formatCount, formatTime, percent } from '../format';
import { Meter } from '../widgets/bars';
import { Choice } from '../widgets/controls';
import { Empty } from '../widgets/notices';
import { ChartFrame } from './chart_frame';

type Row = Record<string, string | number | null> & { name: string };

interface Worst {
  name: string;
  latency_ns: number | null;
  steps: { offset_ns: number; duration_ns: number | null; text: string }[];
  trace: string[];
}

const ranks = ['max_ns', 'p99_ns', 'p50_ns'];

function cellOf(key: string, value: Row[string] | undefined): string {
  if (typeof value !== 'number') return value || '–';
  return key.endsWith('_ns') ? formatTime(value) : key === 'tid' ? `${value}` : formatCount(value);
}

// Latencies differ by orders of magnitude, so the bars are on a logarithmic scale.
function Rows({ rows }: { rows: Row[] }) {
  const keys = Object.keys(rows[0] ?? {}).filter((key) => key !== 'type' && key !== 'kind');
  const classOf = (key: string) => (rows.some((row) => typeof row[key] === 'string') ? 'code' : 'number');
  const classes = keys.map(classOf);
  const times = rows.flatMap((row) => ranks.map((rank) => Number(row[rank]))).filter((time) => time > 0);
  const low = Math.floor(Math.log10(Math.min(...times)) - 0.1);
  const high = Math.ceil(Math.log10(Math.max(...times)));
  const widthOf = (time: number) => percent(time > 0 ? Math.log10(time) - low : 0, high - low);
  const decades = times.length > 0 ? Array.from({ length: high - low }, (_, i) => low + i) : [];
  return (
    <table>
      <thead>
        <tr>
          {keys.map((key, i) => (
            <th class={classes[i] === 'number' ? 'number' : ''}>
              {ranks.includes(key) && <i class={`key ${key}`} />}
              {key.replace(/_ns$/, '').replaceAll('_', ' ')}
            </th>
          ))}
          <th class="chart">
            <div class="decades">
              {decades.map((power) => <span>{formatTime(10 ** power).replace(/\.0+/, '')}</span>)}
            </div>
          </th>
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr>
            {keys.map((key, i) => (
              <td class={classes[i]}>{cellOf(key, row[key])}</td>
            ))}
            <td>
              {typeof row.bytes === 'number' ? (
                <Meter part={row.bytes} whole={Math.max(...rows.map((each) => Number(each.bytes)))} />
              ) : (
                <span class="meter">
                  {ranks.map((rank) => (
                    <i class={rank} style={{ width: widthOf(Number(row[rank])) }} />
                  ))}
                </span>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function Story({ worst }: { worst: Worst }) {
  const ends = worst.steps.map((step) => step.offset_ns + (step.duration_ns ?? 0));
  const length = Math.max(worst.latency_ns ?? 0, ...ends);
  return (
    <section class="card story">
      <h3>
        <span>
          The worst: <code>{worst.name}</code>
        </span>
        <small>{worst.latency_ns !== null && formatTime(worst.latency_ns)}</small>
      </h3>
      <div>
        <table>
          {worst.steps.map((step) => (
            <tr>
              <td class="number faint">+{formatTime(step.offset_ns)}</td>
              <td>{step.text}</td>
              <td class="chart">
                <span class="meter">
                  <i style={{ left: percent(step.offset_ns, length), width: percent(step.duration_ns ?? 0, length) }} />
                </span>
              </td>
            </tr>
          ))}
        </table>
        {worst.trace.length > 0 && <pre>{worst.trace.join('\n')}</pre>}
      </div>
    </section>
  );
}

function Latencies({ output }: { output: Output }) {
  const rows = recordsIn<Row>(output, 'latency');
  const [worst] = recordsIn<Worst>(output, 'worst');
  if (rows.length === 0) return <Empty title="No latency was measured">None both began and ended here.</Empty>;
  return (
    <>
      {worst && <Story worst={worst} />}
      <Rows rows={rows} />
    </>
  );
}

interface Props {
  session: Session;
  kind: string | undefined;
  onAsk: (kind: string) => void;
}

export function LatencyView({ session, kind = 'wakeup', onAsk }: Props) {
  const isOwn = session.verb === 'latency';
  return (
    <>
      {!isOwn && (
        <div class="toolbar">
          <Choice label="Kind of latency" options={kindsWithEvents} value={kind} onChange={onAsk} />
        </div>
      )}
      <ChartFrame key={kind} session={session} question={isOwn ? {} : { verb: 'latency', kind }}>
        {(output) => <Latencies output={output} />}
      </ChartFrame>
    </>
  );
}
