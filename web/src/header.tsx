import { useState } from 'preact/hooks';
import { type Index, isCutShort, isRunning, type Session, type State } from './api';
import { countOf, formatCount, formatTime } from './format';

const phases: Record<Session['phase'], [string, string]> = {
  starting: ['Starting', 'waiting'],
  capturing: ['Capturing', 'live'],
  stopping: ['Stopping', 'waiting'],
  loading: ['Reading', 'waiting'],
  done: ['Done', 'good'],
  failed: ['Failed', 'bad'],
};

function Losses({ session, index }: { session: Session; index: Index }) {
  const losses = [
    index.lost > 0 ? `${countOf(index.lost, 'event')} lost` : index.gaps > 0 && `${countOf(index.gaps, 'gap')}`,
    index.missed > 0 && `${countOf(index.missed, 'hit')} missed`,
    index.unparsed > 0 && `${formatCount(index.unparsed)} not understood`,
    isCutShort(session) && 'cut short',
  ].filter(Boolean);
  const why = 'The results are incomplete. A larger buffer or narrower probes lose less.';
  return (
    <span class={losses.length > 0 ? 'pill losses bad' : 'pill losses'} title={losses.length > 0 ? why : undefined}>
      {losses.join(', ') || 'nothing lost'}
    </span>
  );
}

interface Props {
  state: State | undefined;
  isConnected: boolean;
  isDark: boolean;
  onTheme: () => void;
  onShowFile: () => void;
}

export function Header({ state, isConnected, isDark, onTheme, onShowFile }: Props) {
  const session = state?.session ?? state?.attempt;
  const index = session?.index;
  const hasEnded = session?.isLive && !isRunning(session) && session.phase !== 'loading';
  return (
    <header class="top">
      <h1>
        <svg viewBox="0 0 24 24" aria-hidden>
          <rect width="24" height="24" rx="6" />
          <path d="M4 13h4l2.5-7 3.5 12 2-5h4" />
        </svg>
        zond
      </h1>
      {session && <b title={session.command}>{session.name}</b>}
      {session?.isLive && (
        <span class="pill phase" role="status">
          <span class={`dot ${phases[session.phase][1]}`} />
          {phases[session.phase][0]}
        </span>
      )}
      {index && (
        <span class="facts">
          <span>{countOf(index.events, 'event')}</span>
          {index.hasTimes && <span>{formatTime(index.length)}</span>}
          <span>{countOf(index.cpus, 'CPU')}</span>
          {index.kernel && <span>{index.kernel}</span>}
        </span>
      )}
      {index && isConnected && <Losses session={session} index={index} />}
      <span class="gap" />
      {hasEnded && state?.hasFile && <button onClick={onShowFile}>Back to the file</button>}
      {hasEnded && index && (
        <a class="button" href="api/recording" download="trace.dat">
          Save recording
        </a>
      )}
      <button class="icon" aria-label={isDark ? 'Light theme' : 'Dark theme'} title="Light or dark" onClick={onTheme}>
        <svg viewBox="0 0 16 16" aria-hidden>
          <circle cx="8" cy="8" r="6" fill="none" stroke="currentColor" stroke-width="1.5" />
          <path d="M8 2a6 6 0 0 1 0 12z" fill="currentColor" />
        </svg>
      </button>
    </header>
  );
}

export function CommandLine({ command }: { command: string | undefined }) {
  const [copied, setCopied] = useState<string>();
  const copy = (text: string) => void navigator.clipboard.writeText(text).then(() => setCopied(text));
  return (
    <footer class="command">
      <span aria-hidden>$</span>
      <code aria-label="Command line">{command ?? <small>The command line appears here as you choose.</small>}</code>
      {command !== undefined && <button onClick={() => copy(command)}>{copied === command ? 'Copied' : 'Copy'}</button>}
    </footer>
  );
}
