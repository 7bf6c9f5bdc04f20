import { type CountRow, isRunning, type Session } from '../api';
import type { Capture } from '../capture/use_capture';
import { countOf, shellQuote } from '../format';
import { Empty, Loading, Trouble } from '../widgets/notices';
import { CountView } from './count';
import { GraphView } from './graph';
import { HistView } from './hist';
import { LatencyView } from './latency';
import { TimelineView } from './timeline';
import { TraceView } from './trace';

export const views = ['count', 'trace', 'graph', 'timeline', 'hist', 'latency'] as const;

// A view, and what the views have been asked.
export interface Place {
  view: (typeof views)[number];
  search?: string; // in the trace
  at?: number; // the time to show in the trace
  name?: string; // the function to zoom to in the graph
  hist?: { probes: string; by: string; of: string };
  kind?: string; // of latency
}

export function firstPlace({ verb, index }: Session): Place {
  return { view: views.find((view) => view === verb) ?? (index?.hasTree && index.isTreeTime ? 'graph' : 'count') };
}

// What shows the same in a terminal.
export function commandFor(file: string, { view, hist, kind }: Place): string {
  const option = (name: string, value?: string) => (value ? [name, value] : []);
  const words = {
    count: ['count', '-i', file],
    trace: ['report', file],
    graph: ['graph', '-i', file, '--summary'],
    timeline: ['export', file, '-o', 'trace.pftrace'],
    hist: ['hist', hist?.probes ?? '*', ...option('--by', hist?.by), ...option('--of', hist?.of), '-i', file],
    latency: ['latency', kind ?? 'wakeup', '-i', file],
  }[view];
  return ['zond', ...words].map(shellQuote).join(' ');
}

interface Props {
  session: Session;
  place: Place;
  go: (changes: Partial<Place>) => void;
  capture: Capture;
  isDark: boolean;
}

function Waiting({ session }: { session: Session }) {
  switch (session.phase) {
    case 'starting':
      return <Loading title={`Setting up on ${session.name}`} />;
    case 'capturing':
      return <Loading title="Capturing">There are no events to show yet.</Loading>;
    case 'stopping':
      return <Loading title="Stopping">zond is putting everything back as it was.</Loading>;
    case 'loading':
      return <Loading title="Reading the recording">{countOf(session.read, 'event')} so far</Loading>;
    case 'done':
      return <Empty title="This capture kept no events" />;
    case 'failed':
      return <Empty title="There is nothing to show" />;
  }
}

function View({ session, place, go, capture, isDark }: Props) {
  const { index } = session;
  // The kernel's latency tracers leave a result, and no events.
  const hasResult = index !== null || (session.phase === 'done' && session.verb === place.view);
  if (place.view === 'hist' && hasResult) {
    return <HistView session={session} asked={place.hist} onAsk={(hist) => go({ hist })} />;
  }
  if (place.view === 'latency' && hasResult) {
    return <LatencyView session={session} kind={place.kind} onAsk={(kind) => go({ kind })} />;
  }
  if (!index) return <Waiting session={session} />;

  // On a target this captures anew. A file can only show what it has.
  const actionOn = (verb: 'graph' | 'trace', row: CountRow) => {
    if (!session.isLive && verb === 'trace') return () => go({ view: verb, search: row.name, at: undefined });
    if (verb === 'graph' && !row.isFunction) return undefined;
    if (!session.isLive) return index.hasTree ? () => go({ view: verb, name: row.name }) : undefined;
    return row.probe ? () => capture.start({ ...capture.form, verb, probes: [row.probe], condition: '' }) : undefined;
  };
  switch (place.view) {
    case 'trace':
      return (
        <TraceView
          index={index}
          isLive={isRunning(session)}
          search={place.search ?? ''}
          at={place.at}
          onSearch={(search) => go({ search, at: undefined })}
        />
      );
    case 'graph':
      return <GraphView index={index} name={place.name} />;
    case 'timeline':
      return <TimelineView index={index} isDark={isDark} onOpen={(at) => go({ view: 'trace', search: '', at })} />;
    default:
      return <CountView index={index} actionOn={actionOn} />;
  }
}

export function Results(props: Props) {
  const { session, place, go } = props;
  const notes = [
    ...session.notes,
    session.index?.damage && `The file is damaged, and this is what could be read: ${session.index.damage}`,
    session.index?.isCutShort && `The page holds only the first ${countOf(session.index.events, 'event')}.`,
  ].filter(Boolean);
  const onKeyDown = (event: KeyboardEvent) => {
    const view = views[views.indexOf(place.view) + ({ ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? NaN)];
    if (!view) return;
    go({ view });
    document.getElementById(`tab-${view}`)?.focus();
  };
  return (
    <>
      <nav class="tabs" role="tablist" aria-label="Views" onKeyDown={onKeyDown}>
        {views.map((view, i) => (
          <button
            role="tab"
            id={`tab-${view}`}
            key={view}
            aria-selected={view === place.view}
            aria-keyshortcuts={`${i + 1}`}
            tabIndex={view === place.view ? 0 : -1}
            onClick={() => go({ view })}
          >
            {view}
            <kbd aria-hidden>{i + 1}</kbd>
          </button>
        ))}
      </nav>
      <Trouble problem={session.error} />
      {notes.length > 0 && (
        <div class="notes" role="log">
          {notes.map((note, i) => (
            <p key={i}>{note}</p>
          ))}
        </div>
      )}
      <div class="view" role="tabpanel" aria-labelledby={`tab-${place.view}`}>
        <View {...props} />
      </div>
    </>
  );
}
