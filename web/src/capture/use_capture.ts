import { useEffect, useLayoutEffect, useState } from 'preact/hooks';
import { act, isRunning, type Problem, problemOf, type State } from '../api';
import { useAnswer } from '../hooks';
import { emptyForm, type Form, queryOf, sentFor } from './form';

// The form, and the starting and stopping of what it describes.
export function useCapture(state: State | undefined) {
  const latest = state?.attempt ?? state?.session;
  const [target, setTarget] = useState(0);
  const [form, setForm] = useState(emptyForm);
  const [typed, setTyped] = useState(''); // in the search box, and not chosen yet
  const [started, setStarted] = useState<Form>();
  const [isWaiting, setWaiting] = useState(false); // for the last capture to end
  const [refusal, setRefusal] = useState<Problem>();

  // A page that has just been loaded takes up the last capture's form.
  useLayoutEffect(() => {
    const sent = sentFor(latest);
    if (!sent) return;
    setForm(sent.form);
    setStarted(sent.form);
    setTarget(sent.target);
  }, [state === undefined]);

  const isBlank = form.verb !== 'latency' && form.verb !== 'profile' && form.probes.length === 0;
  const command = useAnswer('command', state?.targets.length && !isBlank ? queryOf(form, target) : null);
  const send = (name: 'start' | 'stop' | 'show-file') => {
    act(name, name === 'start' && started ? queryOf(started, target) : {}).catch((error) =>
      setRefusal(problemOf(error)),
    );
  };
  useEffect(() => {
    if (!isWaiting || isRunning(latest)) return;
    setWaiting(false);
    send('start');
  }, [isWaiting, latest]);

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
    problem: refusal ?? command.problem ?? (started === form ? latest?.error : null) ?? undefined,
    choose(probe: string) {
      change({ probes: withProbe(probe) });
      setTyped('');
    },
    start(chosen = typed.trim() === '' ? form : { ...form, probes: withProbe(typed.trim()) }, on = target) {
      setTarget(on);
      setForm(chosen);
      setStarted(chosen);
      setTyped('');
      setRefusal(undefined);
      setWaiting(true);
      if (isRunning(latest)) send('stop');
    },
    stop: () => send('stop'),
    showFile: () => send('show-file'),
  };
}

export type Capture = ReturnType<typeof useCapture>;
