import {
  hasProfile,
  type Index,
  isCutShort,
  isRunning,
  type Problem,
  type Query,
  type Session,
  type State,
} from '../api';
import { sentFor } from '../capture/form';
import type { Capture } from '../capture/use_capture';
import { countOf } from '../format';
import { type Place, questionOf, usePlace, views } from '../place';
import { Empty, Loading, Trouble } from '../widgets/notices';
import { CountView } from './count';
import { DiffView } from './diff';
import { FilterBar } from './filter_bar';
import { GraphView } from './graph';
import { HistView } from './hist';
import { LatencyView } from './latency';
import { ProfileView } from './profile';
import { SlowView } from './slow';
import { TimelineView } from './timeline';
import { TraceView } from './trace';

// A capture begins with the question that it was started for, which its recording is then asked.
export function firstPlace(state: State | undefined): Place {
  const { id = '', index = null } = state?.session ?? {};
  const form = sentFor(state?.session)?.form;
  if (!form) {
    return {
      in: id,
      view: state?.before ? 'diff' : index?.hasCalls ? 'graph' : hasProfile(index) ? 'profile' : 'count',
    };
  }
  const { verb, by, of, sum, kind, comm, pid, tid, depth, over } = form;
  const [decode, open] = [form.decode, form.open].map((flag) => (flag ? '1' : ''));
  const asked: Place = {
    count: { open },
    trace: { decode, open },
    graph: { depth, over },
    hist: { event: form.probes[0], by, of, sum, decode, open },
    latency: { kind, comm, pid, tid },
    profile: {},
    slow: { threshold: over },
  }[verb];
  return { in: id, view: form.view || verb, sort: form.sort, ...asked };
}

export function questionOfView(place: Place, index: Index): Query {
  return questionOf(place, index, place.view === 'graph' && !index.hasCalls ? 'stacks' : (place.view ?? ''));
}

interface Props {
  session: Session;
  before: Session | null;
  problem: Problem | undefined; // of the filter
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

function View({ session, before, capture, isDark }: Props) {
  const { place } = usePlace();
  const { index } = session;
  // The kernel's latency tracers leave a result, and no events.
  if (!index && session.phase === 'done' && place.view === 'latency') return <LatencyView session={session} />;
  if (!index) return <Waiting session={session} />;

  // Where the results came from, and with their conditions, whatever the form says by now.
  const sent = sentFor(session);
  const captureAnew =
    sent &&
    ((verb: 'graph' | 'trace', probe: string) =>
      capture.start({ ...sent.form, verb, probes: [probe], view: '', open: false }, sent.target));
  const question = questionOfView(place, index);
  switch (place.view) {
    case 'trace':
      return <TraceView index={index} isLive={isRunning(session)} />;
    case 'graph':
      return <GraphView index={index} question={question} />;
    case 'timeline':
      return <TimelineView index={index} question={question} isDark={isDark} />;
    case 'hist':
      return <HistView session={session} />;
    case 'latency':
      return <LatencyView session={session} />;
    case 'profile':
      return <ProfileView index={index} question={question} />;
    case 'slow':
      return <SlowView session={session} />;
    case 'diff':
      return <DiffView session={session} before={before} />;
    default:
      return <CountView index={index} captureAnew={captureAnew} />;
  }
}

export function Results(props: Props) {
  const { session } = props;
  const { place, go } = usePlace();
  const flaw = isCutShort(session) && session.index?.flaw;
  const notes = [...session.notes, flaw && `The recording is cut short, and this is what it has: ${flaw}`].filter(
    Boolean,
  );
  const onKeyDown = (event: KeyboardEvent) => {
    const view =
      views[views.findIndex((each) => each === place.view) + ({ ArrowLeft: -1, ArrowRight: 1 }[event.key] ?? NaN)];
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
      {session.index && <FilterBar index={session.index} problem={props.problem} />}
      <div class="view" role="tabpanel" aria-labelledby={`tab-${place.view}`}>
        <View {...props} />
      </div>
    </>
  );
}
