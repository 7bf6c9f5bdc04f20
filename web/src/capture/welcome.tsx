import { type Recipe, symptoms } from './recipes';
import type { Capture } from './use_capture';

export function Welcome({ capture }: { capture: Capture }) {
  const take = ({ form, needsPid }: Recipe) => {
    if (!needsPid) return capture.start(form);
    capture.change(form);
    document.getElementById('field-Pid')?.focus();
  };
  return (
    <div class="welcome">
      <h2>What is your kernel doing right now?</h2>
      <p>Search for a function on the left, or begin with what is wrong.</p>
      {symptoms.map(({ title, recipes }) => (
        <section key={title} aria-label={title}>
          <h3>{title}</h3>
          {recipes.map((recipe) => (
            <button type="button" key={recipe.title} onClick={() => take(recipe)}>
              <b>
                {recipe.title} {recipe.needsPid && <small>asks for a pid</small>}
              </b>
              <code>
                <em>{recipe.form.verb}</em> {recipe.form.probes.join(' ')}
                {recipe.form.verb === 'latency' && recipe.form.kind}
                {recipe.form.verb === 'profile' && recipe.form.time}
              </code>
            </button>
          ))}
        </section>
      ))}
    </div>
  );
}
