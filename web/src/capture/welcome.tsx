import { type Example, examples } from './form';

export function Welcome({ onRun }: { onRun: (example: Example) => void }) {
  return (
    <div class="welcome">
      <h2>What is your kernel doing right now?</h2>
      <p>Search for a function on the left, or run one of these for five seconds.</p>
      <div>
        {examples.map((example) => (
          <button type="button" key={example.title} onClick={() => onRun(example)}>
            <b>{example.title}</b>
            <code>
              <em>{example.form.verb}</em> {example.form.probes?.join(' ') ?? example.form.kind}
            </code>
          </button>
        ))}
      </div>
    </div>
  );
}
