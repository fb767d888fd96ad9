import { useMutation } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { type BuildRequest, MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS } from '../../../core/domain/request.js';
import { shorten } from '../../../core/domain/text.js';
import { dataUrlOf } from '../parts/files.js';
import { Field } from '../parts/form.js';
import { Problem } from '../parts/loaded.js';

type Attached = BuildRequest['attachments'];

const MEGABYTES = MAX_ATTACHMENT_BYTES / 1e6;

async function read(file: File): Promise<Attached[number]> {
  if (file.size > MAX_ATTACHMENT_BYTES) throw new Error(`${file.name} is over ${MEGABYTES} MB; attach a smaller copy.`);
  const url = await dataUrlOf(file);
  return { name: shorten(file.name, 200), data: url.slice(url.indexOf(',') + 1) };
}

export function Attachments({ value, onChange }: { value: Attached; onChange: (value: Attached) => void }): ReactNode {
  const adding = useMutation({
    async mutationFn(files: File[]) {
      if (value.length + files.length > MAX_ATTACHMENTS) {
        throw new Error(`A build takes at most ${MAX_ATTACHMENTS} mock-ups; choose fewer.`);
      }
      onChange([...value, ...(await Promise.all(files.map(read)))]);
    },
  });
  return (
    <>
      <Field
        label="Mock-ups"
        hint={`Up to ${MAX_ATTACHMENTS} images of ${MEGABYTES} MB each. All three agents see them.`}
      >
        <input
          type="file"
          multiple
          accept="image/png,image/jpeg,image/gif,image/webp"
          onChange={({ target }) => {
            adding.mutate([...(target.files ?? [])]);
            target.value = '';
          }}
        />
      </Field>
      <Problem error={adding.error} />
      {value.map(({ name }, at) => (
        <p key={at} className="row">
          {name}
          <button
            type="button"
            className="link"
            aria-label={`Remove ${name}`}
            onClick={() => onChange(value.toSpliced(at, 1))}
          >
            Remove
          </button>
        </p>
      ))}
    </>
  );
}
