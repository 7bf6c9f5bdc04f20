import { recordsIn } from '../api';
import { toggled } from '../format';
import { useAnswer } from '../hooks';
import { Tick } from '../widgets/controls';
import { partsOf } from './form';

interface Listed {
  kind: string;
  fields: { name: string; type: string }[] | null;
}

interface Props {
  target: number;
  probe: string;
  showsFields: boolean;
  onChange: (probe: string) => void;
  onRemove: () => void;
}

// The result is shown and tested as `ret`, and asked for by another name.
const valueOf = (field: string) => (field === 'ret' ? '$retval' : field);

function Arguments({ target, probe, onChange }: Props) {
  const { where, values, condition } = partsOf(probe);
  const isOne = where !== '' && !/[*?[]|^(p|r\d*|watch):|%return$/.test(where);
  const { data, isCurrent } = useAnswer('fields', isOne ? { target, probe: where } : null);
  if (!isCurrent) return <small>Looking up its arguments…</small>;
  const [listed] = recordsIn<Listed>(data, 'probe');
  if (!listed) return null;
  if (!listed.fields) return <small>Its arguments have no names here. Add $arg1 or len=%dx to the probe.</small>;
  // These always come with all their fields.
  if (listed.kind === 'tracepoint' || listed.kind === 'syscall' || listed.kind === 'usdt') {
    return <small>{listed.fields.map((field) => field.name).join(', ')}</small>;
  }
  return (
    <div class="ticks">
      {listed.fields.map(({ name, type }) => (
        <Tick
          key={name}
          label={name}
          title={type}
          value={values.includes(valueOf(name))}
          onChange={() => onChange([where, ...toggled(values, valueOf(name)), ...condition].join(' '))}
        />
      ))}
    </div>
  );
}

export function ChosenProbe(props: Props) {
  return (
    <li class="probe">
      <div>
        <input
          aria-label="Chosen probe"
          spellcheck={false}
          value={props.probe}
          onInput={(event) => props.onChange(event.currentTarget.value)}
        />
        <button type="button" class="icon" aria-label={`Remove ${props.probe}`} onClick={props.onRemove}>
          ×
        </button>
      </div>
      {props.showsFields && <Arguments {...props} />}
    </li>
  );
}
