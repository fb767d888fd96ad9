import { QueryClientProvider, useQuery } from '@tanstack/react-query';
import { type ReactNode, useEffect, useRef } from 'react';
import { Link, Route, Switch, useLocation } from 'wouter';
import { BuildPage } from './build/build-page.js';
import { BuildsPage } from './list/builds-page.js';
import { NewBuildPage } from './new/new-build-page.js';
import { PageTitle } from './parts/marks.js';
import { meQuery } from './queries.js';
import { queryClient, setToken, useSession } from './session.js';
import { SignIn } from './sign-in.js';

function Navigation(): ReactNode {
  const { data: me } = useQuery(meQuery);
  return (
    <nav className="row" aria-label="Main">
      <Link href="/new">New build</Link>
      <button className="link" onClick={() => setToken(null)}>
        Sign out{me && !me.operator && ` of ${me.team}`}
      </button>
    </nav>
  );
}

const Pages = (): ReactNode => (
  <Switch>
    <Route path="/" component={BuildsPage} />
    <Route path="/builds" component={BuildsPage} />
    <Route path="/new" component={NewBuildPage} />
    <Route path="/builds/:id/:tab?">{({ id, tab }) => <BuildPage key={id} id={id} tab={tab} />}</Route>
    <Route>
      <PageTitle>No such page</PageTitle>
      <Link href="/">See all builds</Link>
    </Route>
  </Switch>
);

export function App(): ReactNode {
  const { token, refused } = useSession();
  const [path] = useLocation();
  const main = useRef<HTMLElement>(null);

  // A new page starts at its top, for the eye and the keyboard alike. A build's tabs are one page.
  const page = path.split('/', 3).join('/');
  useEffect(() => {
    scrollTo(0, 0);
    if (token && !main.current?.contains(document.activeElement)) main.current?.focus({ preventScroll: true });
  }, [page, token]);

  return (
    <QueryClientProvider key={token} client={queryClient}>
      <header className="masthead">
        <div className="page row spread">
          <Link href="/" className="wordmark">
            <img src="/tag.svg" alt="" width="28" height="28" />
            autobuild
          </Link>
          {token && <Navigation />}
        </div>
      </header>
      <main ref={main} tabIndex={-1} className="page stack roomy">
        {token ? <Pages /> : <SignIn refused={refused} />}
      </main>
    </QueryClientProvider>
  );
}
