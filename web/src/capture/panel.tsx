import { isRunning, type State } from '../api';
import { Choice, TextField, Tick } from '../widgets/controls';
import { Trouble } from '../widgets/notices';
import { ChosenProbe } from './chosen_probe';
import { type Form, isSpan, kindsWithEvents, profileTimes, questions, tracerKinds, verbs } from './form';
import { ProbeSearch } from './probe_search';
import { symptoms } from './recipes';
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

function Time({ capture: { form, change } }: { capture: Capture }) {
  return (
    <section>
      <span class="caption">Time</span>
      <Choice label="Time to capture" options={profileTimes} value={form.time} onChange={(time) => change({ time })} />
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
  const ticks = [
    form.verb === 'graph' && [tick('offCpu', 'Off-CPU time'), tick('kernel', 'Kernel below a program')],
    form.verb === 'trace' && [tick('returns', 'Returns'), tick('stack', 'Stack'), tick('userStack', 'User stack')],
    (form.verb === 'trace' || form.verb === 'hist') && tick('decode', 'Decode'),
    ['count', 'trace', 'hist'].includes(form.verb) &&
      (form.open || form.probes.some(isSpan)) &&
      tick('open', 'Only open spans'),
  ].filter(Boolean);
  const isOfTick = typeof form[problem?.field as keyof Form] === 'boolean';
  return (
    <section class="options">
      {form.verb === 'hist' && [
        text('by', 'By', 'comm', 'third'),
        text('of', 'Of', 'duration', 'third'),
        text('sum', 'Sum', 'count', 'third'),
      ]}
      {form.verb === 'graph' && [text('depth', 'Depth', 'any'), text('over', 'Slower than', '1ms')]}
      {form.verb === 'slow' && [text('over', 'Slower than', 'the slowest 1%'), text('rate', 'Samples a second', '499')]}
      {form.verb === 'profile' && form.time !== 'off-CPU' && text('rate', 'Samples a second', '99', 'wide')}
      {ticks.length > 0 && (
        <div class="ticks wide">
          {ticks}
          <Trouble problem={isOfTick ? problem : undefined} />
        </div>
      )}
      {form.verb !== 'latency' &&
        form.verb !== 'profile' &&
        text('condition', 'Condition', 'count > 4096 && duration > 1ms', 'wide')}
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
  const session = state.attempt ?? state.session;
  const Subject = form.verb === 'latency' ? Kind : form.verb === 'profile' ? Time : Probes;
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
          <Choice
            label="Verb"
            options={verbs}
            value={form.verb}
            onChange={(verb) => capture.change({ verb, view: '', sort: '' })}
          />
          <small>{questions[form.verb]}</small>
        </section>
        <Subject capture={capture} />
        <Options capture={capture} />
      </div>
      <footer>
        <Trouble problem={hasPlace || problem === session?.error ? undefined : problem} />
        <select
          aria-label="Recipes"
          value=""
          onChange={(event) => {
            const recipe = symptoms
              .flatMap(({ recipes }) => recipes)
              .find(({ title }) => title === event.currentTarget.value);
            if (recipe) capture.change(recipe.form);
          }}
        >
          <option value="" disabled>
            Recipes
          </option>
          {symptoms.map(({ title, recipes }) => (
            <optgroup label={title} key={title}>
              {recipes.map((recipe) => (
                <option key={recipe.title}>{recipe.title}</option>
              ))}
            </optgroup>
          ))}
        </select>
        <button
          type="submit"
          class={isRunning(session) ? 'primary stop' : 'primary'}
          title="Ctrl+Enter"
          onClick={(event) => {
            // The second half of a double click would undo the first. Enter in a field clicks too, but not from here.
            const isOwn = event.detail > 0 || document.activeElement === event.currentTarget;
            if (event.detail > 1 || isRunning(session)) event.preventDefault();
            if (event.detail <= 1 && isRunning(session) && isOwn) capture.stop();
          }}
        >
          {isRunning(session) ? 'Stop' : 'Start'}
        </button>
      </footer>
    </form>
  );
}
