import { useEffect, useState } from 'preact/hooks';
import { act, isRunning, type Problem, problemOf, type Session } from '../api';
import { useAnswer } from '../hooks';
import { emptyForm, type Form } from './form';

// The form, and the starting and stopping of what it describes.
export function useCapture(session: Session | null, hasTargets: boolean) {
  const [target, setTarget] = useState(0);
  const [form, setForm] = useState(emptyForm);
  const [typed, setTyped] = useState(''); // in the search box, and not chosen yet
  const [started, setStarted] = useState<Form>();
  const [isWaiting, setWaiting] = useState(false); // for the last capture to end
  const [refusal, setRefusal] = useState<Problem>();

  const isBlank = form.verb !== 'latency' && form.probes.length === 0;
  const command = useAnswer('command', hasTargets && !isBlank ? { ...form, target } : null);
  const send = (name: 'start' | 'stop' | 'show-file') => {
    act(name, name === 'start' ? { ...started, target } : {}).catch((error) => setRefusal(problemOf(error)));
  };
  useEffect(() => {
    if (!isWaiting || isRunning(session)) return;
    setWaiting(false);
    send('start');
  }, [isWaiting, session]);

  const change = (changes: Partial<Form>) => {
    setForm((old) => ({ ...old, ...changes }));
    setRefusal(undefined);
  };
  const withProbe = (probe: string) =>
    form.verb === 'hist' ? [probe] : [...form.probes.filter((each) => each !== probe), probe];

  return {
    target,
    setTarget,
    form,
    change,
    typed,
    setTyped,
    command: command.data,
    // An error of the last capture stays beside its field until the form changes.
    problem: refusal ?? command.problem ?? (started === form ? session?.error : null) ?? undefined,
    choose(probe: string) {
      change({ probes: withProbe(probe) });
      setTyped('');
    },
    start(chosen = typed.trim() === '' ? form : { ...form, probes: withProbe(typed.trim()) }) {
      setForm(chosen);
      setStarted(chosen);
      setTyped('');
      setRefusal(undefined);
      setWaiting(true);
      if (isRunning(session)) send('stop');
    },
    stop: () => send('stop'),
    showFile: () => send('show-file'),
  };
}

export type Capture = ReturnType<typeof useCapture>;
