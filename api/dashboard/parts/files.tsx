// Files need the token, so they are fetched and not linked.
import { useMutation, useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { api } from '../session.js';
import { Picture } from './dialog.js';
import { Loaded, Problem } from './loaded.js';

export const dataUrlOf = (blob: Blob): Promise<string> =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });

export function StoredPicture({ id, path, alt }: { id: string; path: string; alt: string }): ReactNode {
  const picture = useQuery({
    queryKey: ['picture', id, path],
    queryFn: async () => dataUrlOf(await api().file(id, path)),
    staleTime: Infinity,
    gcTime: 30_000,
  });
  return (
    <Loaded query={picture} what="a picture">
      {(url) => <Picture url={url} alt={alt} />}
    </Loaded>
  );
}

export const Screenshots = ({ id, paths, of }: { id: string; paths: string[]; of: string }): ReactNode =>
  paths.length > 0 && (
    <div className="shots">
      {paths.map((path, at) => (
        <StoredPicture key={at} id={id} path={path} alt={`Screenshot ${at + 1} of ${of}`} />
      ))}
    </div>
  );

/** Saved as bytes of no type: a page opened from a `blob:` URL would share the dashboard's origin. */
function save(blob: Blob, name: string): void {
  const href = URL.createObjectURL(new Blob([blob], { type: 'application/octet-stream' }));
  Object.assign(document.createElement('a'), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function Download({
  name,
  get,
  children,
}: {
  name: string;
  get: () => Promise<Blob>;
  children: string;
}): ReactNode {
  const download = useMutation({ mutationFn: async () => save(await get(), name) });
  return (
    <>
      <button className="link" aria-busy={download.isPending} onClick={() => download.isPending || download.mutate()}>
        {download.isPending ? 'Fetching…' : children}
      </button>
      <Problem error={download.error} />
    </>
  );
}
