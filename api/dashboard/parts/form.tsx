import { cloneElement, type ReactElement, type ReactNode, type SubmitEventHandler, useId } from 'react';

interface FieldProps {
  label: string;
  hint?: string;
  children: ReactElement<{ id?: string; 'aria-describedby'?: string }>;
}

export function Field({ label, hint, children }: FieldProps): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      {cloneElement(children, { id, 'aria-describedby': hint && `${id}-hint` })}
      {hint && (
        <p id={`${id}-hint`} className="quiet">
          {hint}
        </p>
      )}
    </div>
  );
}

/** From values, or from the words for each value. */
export const optionsOf = (choices: readonly string[] | Record<string, string>): ReactNode =>
  Object.entries(choices).map(([key, words]) => (
    <option key={key} value={Array.isArray(choices) ? words : key}>
      {words}
    </option>
  ));

export const DOLLARS = { type: 'number', inputMode: 'decimal', min: 0.01, step: 'any' } as const;

/** A form's values. An empty field is `undefined`, so that the service's default holds. */
export interface Entered {
  text: (name: string) => string | undefined;
  number: (name: string) => number | undefined;
  all: (name: string) => string[];
}

export const onSubmit =
  (act: (entered: Entered) => void): SubmitEventHandler<HTMLFormElement> =>
  (event) => {
    event.preventDefault();
    const data = new FormData(event.currentTarget);
    const all = (name: string): string[] => data.getAll(name).filter((value) => typeof value === 'string');
    const text = (name: string): string | undefined => all(name)[0]?.trim() || undefined;
    act({ all, text, number: (name) => (text(name) === undefined ? undefined : Number(text(name))) });
  };
