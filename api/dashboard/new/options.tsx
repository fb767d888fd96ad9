import type { ReactNode } from 'react';
import type { BuildRequestInput } from '../../../core/domain/request.js';
import type { Offer } from '../../schemas.js';
import { DOLLARS, type Entered, Field, optionsOf } from '../parts/form.js';

type Chosen = Omit<BuildRequestInput, 'prompt'>;

/** The fields of `Options` as a request takes them. The service checks every value. */
export const chosenOptions = ({ text, number }: Entered): Chosen => ({
  model: text('model'),
  models: { evaluator: text('evaluator') },
  strongerModel: text('strongerModel'),
  budgetUsd: number('budgetUsd'),
  warnUsd: number('warnUsd'),
  timeLimit: text('timeLimit'),
  maxRounds: number('maxRounds'),
  scope: text('scope') as Chosen['scope'],
  mode: text('mode') as Chosen['mode'],
  density: text('density') as Chosen['density'],
  preset: text('preset'),
  approvePlan: !!text('approvePlan'),
  hosts: text('hosts')?.match(/[^\s,]+/g) ?? [],
});

export function Options({ offer: { models, presets, defaults, allowedHosts } }: { offer: Offer }): ReactNode {
  const modelOptions = optionsOf(models.map(({ id }) => id));
  return (
    <>
      <div className="fields wide">
        <Field label="Model">
          <select name="model" defaultValue={defaults.model}>
            {modelOptions}
          </select>
        </Field>
        <Field label="Cap in dollars" hint="At the cap, it waits for you.">
          <input name="budgetUsd" {...DOLLARS} defaultValue={defaults.budgetUsd} required />
        </Field>
        <Field label="Working time" hint="Such as 90m or 6h.">
          <input name="timeLimit" defaultValue={defaults.timeLimit} required />
        </Field>
        <Field label="Scope">
          <select name="scope" defaultValue={defaults.scope}>
            {optionsOf({ ambitious: 'Add what serves the idea', faithful: 'Only what I ask for' })}
          </select>
        </Field>
        <Field label="Mode">
          <select name="mode" defaultValue={defaults.mode}>
            {optionsOf({ app: 'App: stop when it works', design: 'Design: refine the look' })}
          </select>
        </Field>
      </div>
      <label className="choice">
        <input type="checkbox" name="approvePlan" /> Let me approve the plan before anything is built
      </label>
      <details className="fold">
        <summary>More options</summary>
        <div className="fields wide">
          <Field label="Evaluator's model">
            <select name="evaluator">
              <option value="">The same</option>
              {modelOptions}
            </select>
          </Field>
          <Field label="After a failed round, switch to">
            <select name="strongerModel">
              <option value="">No other model</option>
              {modelOptions}
            </select>
          </Field>
          <Field label="Scaffolding">
            <select name="density">
              {optionsOf({
                '': 'As the model needs',
                full: 'Full: plan and sprints',
                lean: 'Lean: plan, one sprint',
                minimal: 'Minimal: no plan',
              })}
            </select>
          </Field>
          <Field label="Rubric preset">
            <select name="preset">
              <option value="">By the kind of app</option>
              {optionsOf(presets.map(({ id }) => id))}
            </select>
          </Field>
          <Field label="Rounds for each sprint" hint="If empty, 3, or 15 in design mode.">
            <input name="maxRounds" type="number" />
          </Field>
          <Field label="Warn at, in dollars">
            <input name="warnUsd" type="number" step="any" defaultValue={defaults.warnUsd} />
          </Field>
          {allowedHosts.length > 0 && (
            <Field label="Hosts that the app may reach" hint={`Allowed here: ${allowedHosts.join(', ')}`}>
              <input name="hosts" autoCapitalize="none" />
            </Field>
          )}
        </div>
      </details>
    </>
  );
}
