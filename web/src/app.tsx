import { useState } from 'preact/hooks';
import { isRunning, type Problem, unreachable } from './api';
import { CapturePanel } from './capture/panel';
import { useCapture } from './capture/use_capture';
import { Welcome } from './capture/welcome';
import { CommandLine, Header } from './header';
import { useAnswer, useDarkTheme, useKeys, useServerState } from './hooks';
import { PlaceContext, useAddress, views } from './place';
import { firstPlace, questionOfView, Results } from './views/results';
import { Loading, Trouble } from './widgets/notices';

export function App() {
  const { state, isConnected } = useServerState();
  const [isDark, switchTheme] = useDarkTheme();
  const session = state?.session ?? null;
  const hasTargets = (state?.targets.length ?? 0) > 0;
  const capture = useCapture(state);
  const [place, go] = useAddress(firstPlace(state));
  const [problem, blame] = useState<Problem>();
  const ofFile = useAnswer(
    'view-command',
    session?.index && !session.isLive ? questionOfView(place, session.index) : null,
  );

  useKeys((event) => {
    const view = views[+event.key - 1];
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey) && hasTargets) {
      if (event.repeat) return;
      if (isRunning(session)) capture.stop();
      else capture.start();
    } else if (event.ctrlKey || event.metaKey || event.altKey) {
      return;
    } else if ((event.target as Element).matches('input:not([type=radio], [type=checkbox]), select')) {
      return;
    } else if (event.key === '/') {
      (
        document.querySelector<HTMLElement>('main .search') ??
        document.querySelector<HTMLElement>('main input:enabled') ??
        document.getElementById('probes')
      )?.focus();
    } else if (view && session) {
      go({ view });
    } else {
      return;
    }
    event.preventDefault();
  });

  const refusal = state?.attempt?.error;
  return (
    <PlaceContext.Provider value={{ place, go, blame }}>
      <Header
        state={state}
        isConnected={isConnected}
        isDark={isDark}
        onTheme={switchTheme}
        onShowFile={capture.showFile}
      />
      {!isConnected && <Trouble problem={{ ...unreachable, hint: `${unreachable.hint} It serves up to 4 pages.` }} />}
      <div class="middle">
        {state && hasTargets && <CapturePanel state={state} capture={capture} />}
        <main>
          <Trouble problem={refusal && { ...refusal, message: `The capture did not start: ${refusal.message}` }} />
          {!state ? (
            isConnected && <Loading title="Connecting to zond" />
          ) : session ? (
            <Results
              key={session.id}
              session={session}
              before={state.before}
              problem={problem}
              capture={capture}
              isDark={isDark}
            />
          ) : (
            <Welcome capture={capture} />
          )}
        </main>
      </div>
      <CommandLine command={capture.command ?? ofFile.data ?? session?.command} />
    </PlaceContext.Provider>
  );
}
