import { useState } from 'preact/hooks';
import { recordsIn } from '../api';
import { useAnswer } from '../hooks';
import { Trouble } from '../widgets/notices';

interface Check {
  name: string;
  ok: boolean;
  detail: string;
  hint: string | null;
}

function Checks({ checks }: { checks: Check[] }) {
  const lacking = checks.filter((check) => !check.ok).length;
  return (
    <details class="checks">
      <summary>
        What this kernel can do <small>{lacking > 0 ? `${lacking} of ${checks.length} missing` : 'everything'}</small>
      </summary>
      <ul>
        {checks.map((check) => (
          <li key={check.name}>
            <span class={check.ok ? 'good' : 'bad'} aria-label={check.ok ? 'yes' : 'no'}>
              {check.ok ? '✓' : '✗'}
            </span>
            <div>
              {check.name}
              <small>{[check.detail, check.hint].filter(Boolean).join('\n')}</small>
            </div>
          </li>
        ))}
      </ul>
    </details>
  );
}

interface Props {
  names: string[];
  target: number;
  onChange: (target: number) => void;
}

export function Target({ names, target, onChange }: Props) {
  const [attempt, setAttempt] = useState(0);
  const { data, problem, isCurrent } = useAnswer('check', { target }, attempt);
  const checks = isCurrent ? recordsIn<Check>(data, 'check') : [];
  const failure = isCurrent ? (problem ?? data?.error) : undefined;
  const kernel = checks.find((check) => check.name === 'kernel')?.detail;
  return (
    <section>
      <label class="caption" for="target">
        Target
      </label>
      <select id="target" value={target} onChange={(event) => onChange(+event.currentTarget.value)}>
        {names.map((name, i) => (
          <option value={i} key={i}>
            {name}
          </option>
        ))}
      </select>
      <div class="connection">
        <span class={`dot ${!isCurrent ? 'waiting' : failure ? 'bad' : 'good'}`} />
        <span role="status" title={kernel}>
          {!isCurrent ? 'Connecting…' : failure ? 'Cannot trace here' : kernel?.replace(/ on \S+$/, '')}
        </span>
        <button type="button" class="link" disabled={!isCurrent} onClick={() => setAttempt(attempt + 1)}>
          Check
        </button>
      </div>
      <Trouble problem={failure} />
      {checks.length > 0 && !failure && <Checks checks={checks} />}
    </section>
  );
}
