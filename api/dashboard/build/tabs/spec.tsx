import type { ReactNode } from 'react';
import type { Build } from '../../../../core/domain/build.js';
import { featuresOf, type Spec as Planned } from '../../../../core/domain/spec.js';
import { StoredPicture } from '../../parts/files.js';
import { Loaded } from '../../parts/loaded.js';
import { useBrief } from '../../queries.js';

export const Plan = ({ spec }: { spec: Planned }): ReactNode => (
  <div className="stack">
    <p className="prose">{spec.summary}</p>
    {spec.sprints.map(({ goal }, at) => (
      <div key={at} className="stack">
        <h3>
          Sprint {at + 1}: {goal}
        </h3>
        {featuresOf(spec, at + 1).map(({ id, name, stories }) => (
          <div key={id} className="feature">
            <h4>{name}</h4>
            <ul>
              {stories.map((story, place) => (
                <li key={place} className="prose">
                  {story}
                </li>
              ))}
            </ul>
          </div>
        ))}
      </div>
    ))}
    <h3>Design language</h3>
    <p className="prose">{spec.designLanguage}</p>
  </div>
);

export const Spec = ({ build }: { build: Build }): ReactNode => (
  <Loaded query={useBrief(build)} what="the spec">
    {({ prompt, attachments, guidance, spec, options }) => (
      <>
        <div className="stack">
          <h3>The request</h3>
          <p className="prose">{prompt}</p>
          <div className="shots">
            {attachments.map(({ name, file }) => (
              <StoredPicture key={file} id={build.id} path={file} alt={name} />
            ))}
          </div>
          <p className="quiet">
            {build.id} of team {build.team}: {options.mode} mode, {options.scope} scope, {options.density} density.
            {options.hosts.length > 0 && ` May reach ${options.hosts.join(', ')}.`}
            {options.settings.length > 0 && ` Test settings: ${options.settings.join(', ')}.`}
          </p>
          {guidance.length > 0 && <h3>Guidance since</h3>}
          {guidance.map((text, at) => (
            <p key={at} className="prose">
              {text}
            </p>
          ))}
        </div>
        <div className="stack">
          <h3>The plan</h3>
          {spec ? (
            <Plan spec={spec} />
          ) : (
            <p>
              {options.density === 'minimal'
                ? 'At minimal density there is none: the request is the one criterion.'
                : 'None has been written.'}
            </p>
          )}
        </div>
      </>
    )}
  </Loaded>
);
