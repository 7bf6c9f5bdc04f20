import type { ComponentChildren } from 'preact';
import { type Output, type Query, recordsIn, type Session } from '../api';
import { countOf } from '../format';
import { useAnswer } from '../hooks';
import { Loading, Trouble } from '../widgets/notices';

interface Props {
  session: Session;
  question: Query; // empty for the capture's own
  children: (output: Output) => ComponentChildren;
}

// Has zond answer `hist` or `latency` for the recording, and shows what went wrong or was left out.
export function ChartFrame({ session, question, children }: Props) {
  const { data, problem, isCurrent } = useAnswer('answer', question, `${session.index?.version}.${session.phase}`);
  const failure = problem ?? data?.error;
  const lost = recordsIn<{ lost: number }>(data, 'summary')[0]?.lost ?? 0;
  const dropped = recordsIn<{ dropped: number }>(data, 'aggregation')[0]?.dropped ?? 0;
  if (!isCurrent && (!data || failure)) return <Loading title="Adding up" />;
  if (failure || !data) return <Trouble problem={failure?.message === session.error?.message ? null : failure} />;
  return (
    <div class="charts" aria-busy={!isCurrent}>
      {lost > 0 && !session.index && <Trouble problem={{ message: `${countOf(lost, 'event')} lost`, hint: '' }} />}
      {dropped > 0 && <Trouble problem={{ message: `${countOf(dropped, 'hit')} found the table full`, hint: '' }} />}
      {children(data)}
      {data.leftOut > 0 && <small>The page leaves out {countOf(data.leftOut, 'line')} of the result.</small>}
    </div>
  );
}
