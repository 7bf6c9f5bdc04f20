import { type Output, recordsIn, type Session } from '../api';
import { countOf, formatCount, formatTime } from '../format';
import { narrowedBy, toEvents, usePlace } from '../place';
import { Meter } from '../widgets/bars';
import { Link } from '../widgets/link';
import { Empty } from '../widgets/notices';
import { ChartFrame } from './chart_frame';
import { PlaceField } from './filter_bar';

interface Slow {
  name: string;
  hits: number;
  slow_hits: number;
  threshold_ns: number;
  slow_avg_ns: number | null;
  typical_avg_ns: number | null;
}

interface Cause {
  state: 'cpu' | 'runqueue' | 'sleep' | 'irq';
  stack: string[];
  user_stack: string[];
  slow_ns: number;
  typical_ns: number | null;
  reason: string | null;
  waker: Actor | null;
  ran_instead: Actor[];
}

interface Actor {
  comm: string;
  tid: number | null;
  slow_ns: number;
  causes: Cause[];
}

const mostCauses = 50;
const mostActors = 3;
const doings = { cpu: 'running', runqueue: 'waiting for a CPU', sleep: 'asleep', irq: 'interrupted' };

// What a task was doing, with its stack on demand, and what it waited for.
function Doing({ cause, within }: { cause: Cause; within?: string }) {
  const { state, reason, stack, user_stack, waker, ran_instead } = cause;
  // What the probed function has called says more than the depths of a library.
  const frames = user_stack.length > 0 || state !== 'cpu' ? user_stack : stack;
  const end = frames.findIndex((frame) => within?.endsWith(`:${frame}`)) + 1 || 3;
  const where = frames.slice(Math.max(end - 3, 0), end).join(' ← ');
  return (
    <>
      <details>
        <summary>
          {doings[state]}
          {reason && ` (${reason})`}
          {where && ` in ${where}`}
        </summary>
        <pre>{[...stack, ...user_stack].join('\n') || 'It has no stack.'}</pre>
      </details>
      {(waker ? [waker] : ran_instead.slice(0, mostActors)).map(({ comm, tid, slow_ns, causes }) => (
        <div class="actor">
          {waker ? 'woken by ' : 'the CPU went to '}
          {tid ? (
            <Link
              to={toEvents({ tid: `${tid}`, event: '', condition: '', comm: '', pid: '' })}
            >{`${comm}-${tid}`}</Link>
          ) : (
            comm
          )}
          {` (${formatTime(slow_ns)})`}
          {causes[0] && [`, which for ${formatTime(causes[0].slow_ns)} was`, <Doing cause={causes[0]} />]}
        </div>
      ))}
    </>
  );
}

function SlowCalls({ slow, causes }: { slow: Slow; causes: Cause[] }) {
  const test = narrowedBy(usePlace().place, `duration > ${slow.threshold_ns}ns`);
  return (
    <section class="card">
      <h3>
        <code>{slow.name}</code>
        <small>
          <Link to={toEvents({ name: slow.name, condition: test })} title="The slow calls">
            {formatCount(slow.slow_hits)} of {countOf(slow.hits, 'call')}
          </Link>{' '}
          took over {formatTime(slow.threshold_ns)}: {formatTime(slow.slow_avg_ns)} each, against{' '}
          {formatTime(slow.typical_avg_ns)}
        </small>
      </h3>
      <table class="causes">
        <thead>
          <tr>
            <th class="number">In a slow call</th>
            <th class="number">In a typical one</th>
            <th>Cause</th>
            <th class="chart" />
          </tr>
        </thead>
        <tbody>
          {causes.slice(0, mostCauses).map((cause) => (
            <tr>
              <td class="number">{formatTime(cause.slow_ns)}</td>
              <td class="number faint">{formatTime(cause.typical_ns)}</td>
              <td>
                <Doing cause={cause} within={slow.name} />
              </td>
              <td>
                <Meter part={cause.slow_ns} whole={slow.slow_avg_ns ?? 0} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {causes.length > mostCauses && <small>and {countOf(causes.length - mostCauses, 'other cause')}</small>}
    </section>
  );
}

function Reports({ output }: { output: Output }) {
  const reports = recordsIn<Slow>(output, 'slow');
  const causes = recordsIn<Cause & { name: string }>(output, 'cause');
  if (reports.length === 0) return <Empty title="No calls" />;
  return (
    <>
      {reports.map((slow) => (
        <SlowCalls slow={slow} causes={causes.filter(({ name }) => name === slow.name)} />
      ))}
    </>
  );
}

export function SlowView({ session }: { session: Session }) {
  return (
    <>
      <div class="toolbar">
        <PlaceField name="threshold" label="Slow is over" example="the slowest 1%" />
      </div>
      <ChartFrame session={session} view="slow">
        {(output) => <Reports output={output} />}
      </ChartFrame>
    </>
  );
}
