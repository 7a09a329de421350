// oidc-provider on loopback, and a user who signs in to it and agrees to everything.
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import Provider from 'oidc-provider';

/** Never connected to: the user stops at the redirect. */
export const redirectUrl = 'http://127.0.0.1/callback';

const key = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' });

/** Returns the issuer's URL. Any client may register, and get a JWT for the resource that it names. */
export async function startAuthorizationServer(t) {
  const http = createServer().listen(0, '127.0.0.1');
  await once(http, 'listening');
  t.after(() => http.close().closeAllConnections());

  const issuer = `http://127.0.0.1:${http.address().port}`;
  // It warns that its in-memory store and its sign-in pages are not for production.
  t.mock.method(console, 'warn', () => {});
  const provider = new Provider(issuer, {
    jwks: { keys: [key] },
    scopes: ['openid', 'read', 'write'],
    // A client registers with the scope of its first challenge, and must be free to ask for more later.
    extraClientMetadata: { properties: ['scope'], validator: (_, key, value, metadata) => void delete metadata[key] },
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    ttl: { AccessToken: 600, Grant: 600, Interaction: 600, Session: 600 },
    features: {
      registration: { enabled: true },
      resourceIndicators: {
        getResourceServerInfo: (_, audience) => ({ audience, scope: 'read write', accessTokenFormat: 'jwt' }),
      },
    },
  });
  http.on('request', provider.callback());
  return issuer;
}

/** Does in a browser's place what the authorization URL asks, and returns the query of the last redirect. */
export async function signIn(authorizationUrl, login) {
  const cookies = new Map();
  let url = new URL(authorizationUrl);
  let form;
  for (let step = 0; step < 20; step++) {
    if (url.href.startsWith(redirectUrl)) return url.searchParams;
    const response = await fetch(url, {
      redirect: 'manual',
      headers: { cookie: [...cookies.values()].join('; ') },
      ...(form && { method: 'POST', body: form }),
    });
    for (const cookie of response.headers.getSetCookie()) cookies.set(cookie.split('=')[0], cookie.split(';')[0]);
    const page = await response.text();
    const prompt = page.match(/name="prompt" value="(\w+)"/)?.[1];
    if (response.status >= 400) throw new Error(`The authorization server refused: ${page}`);
    form = prompt && new URLSearchParams({ prompt, login, password: 'any' });
    url = new URL(response.headers.get('location') ?? url, url);
  }
  throw new Error('The authorization server never redirected back.');
}
