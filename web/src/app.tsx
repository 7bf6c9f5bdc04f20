import { useState } from 'preact/hooks';
import { isRunning, type Session, unreachable } from './api';
import { type Example, formOf } from './capture/form';
import { CapturePanel } from './capture/panel';
import { useCapture } from './capture/use_capture';
import { Welcome } from './capture/welcome';
import { CommandLine, Header } from './header';
import { useDarkTheme, useKeys, useServerState } from './hooks';
import { commandFor, firstPlace, type Place, Results, views } from './views/results';
import { Loading, Trouble } from './widgets/notices';

// Where the user is in the results. Each session begins at the view that suits it.
function usePlace(session: Session | null) {
  const [kept, keep] = useState<Place & { session: string }>();
  const place = session && (kept?.session === session.id ? kept : firstPlace(session));
  const go = (changes: Partial<Place>) => session && place && keep({ ...place, ...changes, session: session.id });
  return [place, go] as const;
}

export function App() {
  const { state, isConnected } = useServerState();
  const [isDark, switchTheme] = useDarkTheme();
  const session = state?.session ?? null;
  const hasTargets = (state?.targets.length ?? 0) > 0;
  const capture = useCapture(session, hasTargets);
  const [place, go] = usePlace(session);
  const [example, setExample] = useState<Example>();

  if (example && session) {
    if (example.view) go({ view: example.view });
    setExample(undefined);
  }
  useKeys((event) => {
    const view = views[+event.key - 1];
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey) && hasTargets) {
      if (isRunning(session)) capture.stop();
      else capture.start();
    } else if (event.ctrlKey || event.metaKey || event.altKey) {
      return;
    } else if ((event.target as Element).matches('input:not([type=radio], [type=checkbox]), select')) {
      return;
    } else if (event.key === '/') {
      (document.querySelector<HTMLElement>('main input') ?? document.getElementById('probes'))?.focus();
    } else if (view) {
      go({ view });
    } else {
      return;
    }
    event.preventDefault();
  });

  const run = (chosen: Example) => {
    setExample(chosen);
    capture.start(formOf(chosen));
  };
  const ofFile = session && place && !session.isLive ? commandFor(session.file, place) : undefined;
  return (
    <>
      <Header state={state} isDark={isDark} onTheme={switchTheme} onShowFile={capture.showFile} />
      {!isConnected && <Trouble problem={{ ...unreachable, hint: `${unreachable.hint} It serves up to 4 pages.` }} />}
      <div class="middle">
        {state && hasTargets && <CapturePanel state={state} capture={capture} />}
        <main>
          {!state ? (
            isConnected && <Loading title="Connecting to zond" />
          ) : session && place ? (
            <Results key={session.id} session={session} place={place} go={go} capture={capture} isDark={isDark} />
          ) : (
            <Welcome onRun={run} />
          )}
        </main>
      </div>
      <CommandLine command={capture.command ?? ofFile ?? session?.command} />
    </>
  );
}
