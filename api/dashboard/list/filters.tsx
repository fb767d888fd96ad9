import { useQuery } from '@tanstack/react-query';
import type { ChangeEvent, ReactNode } from 'react';
import { Link, useSearchParams } from 'wouter';
import { Field, optionsOf } from '../parts/form.js';
import { meQuery } from '../queries.js';
import { STATUS_WORDS, WAIT_WORDS } from '../words.js';

export const FILTER_NAMES = ['q', 'status', 'waitingFor', 'team', 'parent'];

interface Binding {
  value: string;
  onChange: (event: ChangeEvent<{ value: string }>) => void;
}

/** Filters live in the address, so they survive the back button and can be sent to someone. */
export function Filters(): ReactNode {
  const [search, setSearch] = useSearchParams();
  const { data: me } = useQuery(meQuery);
  const bound = (name: string): Binding => ({
    value: search.get(name) ?? '',
    onChange({ target: { value } }) {
      const wanted = { ...Object.fromEntries(search), cursor: '', [name]: value };
      setSearch(
        Object.entries(wanted).filter(([, given]) => given),
        { replace: true },
      );
    },
  });
  return (
    <search className="stack">
      <div className="fields">
        <Field label="Title">
          <input type="search" maxLength={200} {...bound('q')} />
        </Field>
        <Field label="Status">
          <select {...bound('status')}>{optionsOf({ '': 'Any', ...STATUS_WORDS })}</select>
        </Field>
        <Field label="Reason for waiting">
          <select {...bound('waitingFor')}>{optionsOf({ '': 'Any', ...WAIT_WORDS })}</select>
        </Field>
        {me?.operator && (
          <Field label="Team">
            <input type="search" autoCapitalize="none" {...bound('team')} />
          </Field>
        )}
      </div>
      {search.has('parent') && (
        <p className="quiet">
          Only the builds of {search.get('parent')}. <Link href="/">Show all</Link>
        </p>
      )}
    </search>
  );
}
