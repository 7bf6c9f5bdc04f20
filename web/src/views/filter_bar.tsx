import { useLayoutEffect, useState } from 'preact/hooks';
import type { Index, Problem } from '../api';
import { formatMoment } from '../format';
import { type Place, usePlace, without } from '../place';
import { Trouble } from '../widgets/notices';

const typedFields = ['probes', 'condition', 'comm'];

interface FieldProps {
  name: keyof Place;
  label: string;
  example: string;
  isDisabled?: boolean;
  problem?: Problem;
  clears?: Place;
}

// Each change has the recording read again, so it counts only at Enter, or when the field is left.
export function PlaceField({ name, label, example, isDisabled, problem, clears }: FieldProps) {
  const { place, go } = usePlace();
  const value = place[name] ?? '';
  const [draft, setDraft] = useState(value);
  useLayoutEffect(() => setDraft(value), [value]);
  const isAtFault = problem?.field === (name === 'event' ? 'probes' : name);
  const take = (text: string) => text.trim() !== value && go({ ...clears, [name]: text.trim(), row: '' });
  return (
    <div class={`asked ${name}`} title={isDisabled ? 'This view is not about single events' : undefined}>
      <label>
        {label}
        <input
          value={draft}
          placeholder={example}
          spellcheck={false}
          disabled={isDisabled}
          aria-invalid={isAtFault}
          onInput={(event) => setDraft(event.currentTarget.value)}
          onBlur={(event) => take(event.currentTarget.value)}
          onKeyDown={(event) => event.key === 'Enter' && take(event.currentTarget.value)}
        />
      </label>
      <Trouble problem={isAtFault ? problem : undefined} />
    </div>
  );
}

export function Chip({ text, clears }: { text: string; clears: readonly (keyof Place)[] }) {
  const { go } = usePlace();
  return (
    <button class="chip" aria-label={`Remove ${text}`} title={text} onClick={() => go(without([...clears, 'row']))}>
      <span>{text}</span> ×
    </button>
  );
}

export function FilterBar({ index, problem }: { index: Index; problem: Problem | undefined }) {
  const { place } = usePlace();
  const isDisabled = place.view === 'latency' || place.view === 'profile';
  const [from, to] = [+(place.from ?? 0), +(place.to ?? index.length)];
  const moment = (ns: number) => formatMoment(ns, Math.max((to - from) / 100, 1), to);
  return (
    <div class="toolbar filter" role="search" aria-label="Filter">
      <PlaceField name="event" label="Only" example="any event or function" isDisabled={isDisabled} problem={problem} />
      <PlaceField name="condition" label="if" example="next_pid == 3" isDisabled={isDisabled} problem={problem} />
      <PlaceField name="comm" label="in task" example="any" problem={problem} />
      {(['pid', 'tid', 'cpu'] as const).map(
        (key) => place[key] && <Chip text={`${key} ${place[key]}`} clears={[key]} />,
      )}
      {index.hasTimes && (place.from || place.to) && (
        <Chip text={`${moment(from)} to ${moment(to)}`} clears={['from', 'to']} />
      )}
    </div>
  );
}

// What is wrong with a view's question: beside the field of the filter that is at fault, or else here.
export function ViewTrouble({ problem }: { problem: Problem | null | undefined }) {
  const { blame } = usePlace();
  const ofFilter = problem && typedFields.includes(problem.field ?? '') ? problem : undefined;
  useLayoutEffect(() => {
    blame(ofFilter);
    return () => blame(undefined);
  }, [ofFilter]);
  return <Trouble problem={ofFilter ? undefined : problem} />;
}
