import type { Problem } from '../api';
import { Trouble } from './notices';

interface Value<T> {
  label: string;
  value: T;
  onChange: (value: T) => void;
}

export function TextField(props: Value<string> & { example?: string; problem?: Problem; class: string }) {
  const id = `field-${props.label.replace(/\W/g, '')}`;
  return (
    <div class={`field ${props.class}`}>
      <label for={id}>{props.label}</label>
      <input
        id={id}
        value={props.value}
        placeholder={props.example}
        spellcheck={false}
        autocomplete="off"
        aria-invalid={props.problem !== undefined}
        aria-describedby={props.problem && `${id}-problem`}
        onInput={(event) => props.onChange(event.currentTarget.value)}
      />
      <Trouble problem={props.problem} id={`${id}-problem`} />
    </div>
  );
}

export function Tick({ label, value, onChange, title }: Value<boolean> & { title?: string }) {
  return (
    <label class="tick" title={title}>
      <input type="checkbox" checked={value} onChange={() => onChange(!value)} />
      {label}
    </label>
  );
}

export function Search({ label, value, onChange }: Value<string>) {
  return (
    <input
      type="search"
      class="search"
      aria-label={label}
      placeholder={`${label}   /`}
      value={value}
      spellcheck={false}
      onInput={(event) => onChange(event.currentTarget.value)}
    />
  );
}

export function Choice<T extends string>({ label, value, onChange, options }: Value<T> & { options: readonly T[] }) {
  return (
    <div class="choice" role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option}>
          <input type="radio" name={label} checked={option === value} onChange={() => onChange(option)} />
          <span>{option}</span>
        </label>
      ))}
    </div>
  );
}
