import ipaddr from 'ipaddr.js';

export interface Destination {
  /** In lower case, with no brackets or final dot. */
  host: string;
  port: number;
}

const WEB_PORTS = [80, 443];

export const destinationOf = (url: URL): Destination => ({
  host: url.hostname.replace(/^\[|\]$|\.$/g, ''),
  port: Number(url.port) || (url.protocol === 'https:' ? 443 : 80),
});

export const authorityOf = ({ host, port }: Destination): string =>
  `${host.includes(':') ? `[${host}]` : host}:${port}`;

/** `*.example.com` stands for every name under example.com, and not for example.com itself. */
export function isAllowedHost({ host, port }: Destination, patterns: string[]): boolean {
  const matches = (pattern: string): boolean =>
    pattern.startsWith('*.') ? host.endsWith(pattern.slice(1)) : host === pattern;
  return WEB_PORTS.includes(port) && patterns.some((pattern) => matches(pattern.toLowerCase().replace(/\.$/, '')));
}

const GLOBAL_IPV6 = ipaddr.parseCIDR('2000::/3');

export function isPublicAddress(text: string): boolean {
  if (!ipaddr.isValid(text)) return false;
  const address = ipaddr.process(text);
  return address.range() === 'unicast' && (address.kind() === 'ipv4' || address.match(GLOBAL_IPV6));
}

export const isLoopback = (host: string): boolean =>
  host === 'localhost' || (ipaddr.isValid(host) && ipaddr.process(host).range() === 'loopback');

/** By the custom of NO_PROXY: an entry covers its subdomains, and `*` covers everything. */
export function skipsProxy({ host, port }: Destination, noProxy: string[]): boolean {
  const covers = (entry: string): boolean =>
    [host, `${host}:${port}`].some((name) => `.${name}`.endsWith(`.${entry.replace(/^\*?\./, '')}`));
  return isLoopback(host) || noProxy.some((entry) => entry === '*' || covers(entry));
}
