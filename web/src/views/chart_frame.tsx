import type { ComponentChildren } from 'preact';
import { type Output, recordsIn, type Session } from '../api';
import { countOf } from '../format';
import { useAnswer } from '../hooks';
import { questionOf, usePlace, type ViewName } from '../place';
import { Loading, Trouble } from '../widgets/notices';
import { ViewTrouble } from './filter_bar';

interface Props {
  session: Session;
  view: ViewName;
  before?: Session;
  children: (output: Output) => ComponentChildren;
}

// Has another zond answer for the recording, and shows what went wrong or was left out.
export function ChartFrame({ session, view, before, children }: Props) {
  const question = questionOf(usePlace().place, session.index, view);
  const version = `${session.index?.version}.${before?.index?.version}`;
  const { data, problem, isCurrent } = useAnswer('answer', question, version);
  // A damaged file ends in an error too, after all that it has.
  const [summary] = recordsIn<{ lost: number }>(data, 'summary');
  const dropped = recordsIn<{ dropped: number }>(data, 'aggregation')[0]?.dropped ?? 0;
  if (!isCurrent && !summary) return <Loading title="Adding up" />;
  if (!data || !summary) return <ViewTrouble problem={problem ?? data?.error} />;
  return (
    <div class="charts" aria-busy={!isCurrent}>
      <Trouble problem={session.index?.flaw ? null : data.error} />
      {summary.lost > 0 && !session.index && (
        <Trouble problem={{ message: `${countOf(summary.lost, 'event')} lost`, hint: '' }} />
      )}
      {dropped > 0 && <Trouble problem={{ message: `${countOf(dropped, 'hit')} found the table full`, hint: '' }} />}
      {children(data)}
      {data.leftOut > 0 && <small>The page leaves out {countOf(data.leftOut, 'line')} of the result.</small>}
      {session.index && data.notes.map((note) => <small class="note">{note}</small>)}
    </div>
  );
}
