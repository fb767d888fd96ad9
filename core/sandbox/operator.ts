import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { execa } from 'execa';
import { UserError } from '../domain/errors.js';

/** How this machine reaches packages. Only `registryEnv` and the certificates enter a sandbox. */
export interface OperatorSettings {
  /** The first is npm's. None has a user name or password. */
  registries: URL[];
  registryEnv: Record<string, string>;
  /** By the variable that names each inside. */
  certificateFiles: Record<string, string>;
  upstreamProxy?: URL;
  /** Hosts, with their subdomains, that are reached without the upstream proxy. */
  noProxy: string[];
}

const NPM_REGISTRY = 'https://registry.npmjs.org/';
const PYPI = ['https://pypi.org/', 'https://files.pythonhosted.org/'];
const CERTIFICATE_VARIABLES = [
  'NODE_EXTRA_CA_CERTS',
  'SSL_CERT_FILE',
  'CURL_CA_BUNDLE',
  'REQUESTS_CA_BUNDLE',
  'PIP_CERT',
];

function webAddress(text: string, what: string, scheme: string): URL {
  const url = URL.parse(text.includes('://') ? text : `${scheme}://${text}`);
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new UserError(`${what} is not an http or https address; correct it or unset it.`);
}

function registryAddress(text: string): URL {
  const { origin, pathname } = webAddress(text, `The package registry "${text.replace(/\/\/.*@/, '//')}"`, 'https');
  return new URL(origin + pathname);
}

/** npm's own view of its settings, which never shows tokens. */
async function npmSettings(env: NodeJS.ProcessEnv): Promise<(name: string) => string | undefined> {
  const { stdout, failed } = await execa('npm', ['config', 'list', '--json'], {
    cwd: '/',
    env,
    extendEnv: false,
    reject: false,
  });
  const settings = (failed ? {} : JSON.parse(stdout)) as Record<string, unknown>;
  return (name) =>
    [settings[name]]
      .flat()
      .filter((value) => typeof value === 'string')
      .join() || undefined;
}

export async function readOperatorSettings(extraRegistries: string[], env = process.env): Promise<OperatorSettings> {
  const npm = await npmSettings(env);
  const npmRegistry = registryAddress(npm('registry') ?? NPM_REGISTRY);
  const pipIndex = env.PIP_INDEX_URL ? registryAddress(env.PIP_INDEX_URL) : undefined;
  const proxy =
    env.https_proxy || env.HTTPS_PROXY || env.http_proxy || env.HTTP_PROXY || npm('https-proxy') || npm('proxy');
  const certificates = [
    ...CERTIFICATE_VARIABLES.map((name) => [name, env[name]]),
    ['npm_config_cafile', npm('cafile')],
  ];

  return {
    registries: [npmRegistry, ...(pipIndex ? [pipIndex] : []), ...[...PYPI, ...extraRegistries].map(registryAddress)],
    registryEnv: { npm_config_registry: npmRegistry.href, ...(pipIndex && { PIP_INDEX_URL: pipIndex.href }) },
    certificateFiles: Object.fromEntries(
      certificates.flatMap(([name, file]) => (file && existsSync(file) ? [[name, resolve(file)]] : [])),
    ),
    upstreamProxy: proxy
      ? webAddress(proxy, 'The proxy in HTTPS_PROXY, HTTP_PROXY or the npm settings', 'http')
      : undefined,
    noProxy: (env.no_proxy || env.NO_PROXY || npm('noproxy') || '')
      .toLowerCase()
      .split(/[\s,]+/)
      .filter(Boolean),
  };
}
