import { isRunning, type State } from '../api';
import { Choice, TextField, Tick } from '../widgets/controls';
import { Trouble } from '../widgets/notices';
import { ChosenProbe } from './chosen_probe';
import { examples, type Form, formOf, kindsWithEvents, questions, tracerKinds, verbs } from './form';
import { ProbeSearch } from './probe_search';
import { Target } from './target';
import type { Capture } from './use_capture';

type KeysOf<T> = { [Key in keyof Form]: Form[Key] extends T ? Key : never }[keyof Form];

function Probes({ capture }: { capture: Capture }) {
  const { form, change, target } = capture;
  const problem = capture.problem?.field === 'probes' ? capture.problem : undefined;
  return (
    <section>
      <label class="caption" for="probes">
        Probes
      </label>
      <ProbeSearch
        target={target}
        text={capture.typed}
        isInvalid={problem !== undefined}
        onText={capture.setTyped}
        onChoose={(probe) => capture.choose(probe)}
      />
      <ul class="probes">
        {form.probes.map((probe, i) => (
          <ChosenProbe
            key={i}
            target={target}
            probe={probe}
            showsFields={form.verb === 'trace' || form.verb === 'hist'}
            onChange={(text) => change({ probes: form.probes.map((each, j) => (j === i ? text : each)) })}
            onRemove={() => change({ probes: form.probes.filter((_, j) => j !== i) })}
          />
        ))}
      </ul>
      <Trouble problem={problem} id="probes-problem" />
    </section>
  );
}

function Kind({ capture }: { capture: Capture }) {
  return (
    <section>
      <label class="caption" for="kind">
        Kind
      </label>
      <select
        id="kind"
        value={capture.form.kind}
        onChange={(event) => capture.change({ kind: event.currentTarget.value })}
      >
        {[...kindsWithEvents, ...tracerKinds].map((kind) => (
          <option key={kind}>{kind}</option>
        ))}
      </select>
      <Trouble problem={capture.problem?.field === 'kind' ? capture.problem : undefined} />
    </section>
  );
}

function Options({ capture: { form, change, problem } }: { capture: Capture }) {
  const text = (name: KeysOf<string>, label: string, example: string, width = 'half') => (
    <TextField
      key={name}
      label={label}
      example={example}
      class={width}
      value={form[name]}
      problem={problem?.field === name ? problem : undefined}
      onChange={(value) => change({ [name]: value })}
    />
  );
  const tick = (name: KeysOf<boolean>, label: string) => (
    <Tick key={name} label={label} value={form[name]} onChange={(value) => change({ [name]: value })} />
  );
  const isOfTick = typeof form[problem?.field as keyof Form] === 'boolean';
  return (
    <section class="options">
      {form.verb === 'hist' && [text('by', 'By', 'comm, caller'), text('of', 'Of', 'duration')]}
      {form.verb === 'graph' && [text('depth', 'Depth', 'any'), text('over', 'Slower than', '1ms')]}
      {(form.verb === 'trace' || form.verb === 'graph') && (
        <div class="ticks wide">
          {form.verb === 'graph'
            ? tick('offCpu', 'Off-CPU time')
            : [tick('returns', 'Returns'), tick('stack', 'Stack'), tick('userStack', 'User stack')]}
          <Trouble problem={isOfTick ? problem : undefined} />
        </div>
      )}
      {form.verb !== 'latency' && text('condition', 'Condition', 'count > 4096 && duration > 1ms', 'wide')}
      {text('comm', 'Task name', 'any', 'third')}
      {text('pid', 'Pid', 'any', 'third')}
      {text('tid', 'Tid', 'any', 'third')}
      {text('duration', 'Duration', 'until stopped')}
      {text('buffer', 'Buffer per CPU', 'automatic')}
    </section>
  );
}

export function CapturePanel({ state, capture }: { state: State; capture: Capture }) {
  const { form, problem } = capture;
  const { session } = state;
  const hasPlace = problem?.field !== undefined && problem.field in form;
  return (
    <form
      class="panel"
      aria-label="Capture"
      onSubmit={(event) => {
        event.preventDefault();
        capture.start();
      }}
    >
      <div class="sections">
        <Target names={state.targets} target={capture.target} onChange={capture.setTarget} />
        <section>
          <span class="caption">Question</span>
          <Choice label="Verb" options={verbs} value={form.verb} onChange={(verb) => capture.change({ verb })} />
          <small>{questions[form.verb]}</small>
        </section>
        {form.verb === 'latency' ? <Kind capture={capture} /> : <Probes capture={capture} />}
        <Options capture={capture} />
      </div>
      <footer>
        <Trouble problem={hasPlace || problem === session?.error ? undefined : problem} />
        <select
          aria-label="Examples"
          value=""
          onChange={(event) => {
            const example = examples[+event.currentTarget.value];
            if (example) capture.change(formOf(example));
          }}
        >
          <option value="" disabled>
            Examples
          </option>
          {examples.map((example, i) => (
            <option value={i} key={i}>
              {example.title}
            </option>
          ))}
        </select>
        {isRunning(session) ? (
          <button type="button" class="primary stop" title="Ctrl+Enter" onClick={capture.stop}>
            Stop
          </button>
        ) : (
          <button type="submit" class="primary" title="Ctrl+Enter">
            Start
          </button>
        )}
      </footer>
    </form>
  );
}
