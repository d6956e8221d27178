/**
 * Packages that ship their tests. No package is in both sets.
 * Each two neighbours in a list make one change; withdrawn versions are left out.
 */

export type Registry = 'npm' | 'pypi' | 'go' | 'crates' | 'maven';
export type Releases = [registry: Registry, name: string, versions: string];

export const SETS: Record<string, Releases[]> = {
  /** The rules were written against these. */
  tuning: [
    ['npm', 'qs', '6.10.0 6.10.1 6.10.2 6.10.3 6.10.4 6.10.5 6.11.0 6.11.1 6.11.2'],
    ['npm', 'fastify', '4.20.0 4.21.0 4.22.0 4.22.1 4.22.2 4.23.0 4.23.1 4.23.2 4.24.0'],
    ['npm', 'zod', '4.1.0 4.1.1 4.1.2 4.1.3 4.1.4 4.1.5 4.1.6 4.1.7 4.1.8'],
    ['pypi', 'jsonschema', '4.17.0 4.17.1 4.17.3 4.18.0 4.18.1 4.18.2 4.18.3 4.18.4'],
    ['pypi', 'joblib', '1.1.0 1.1.1 1.2.0 1.3.0 1.3.1 1.3.2 1.4.0 1.4.2'],
    ['go', 'github.com/spf13/cobra', 'v1.4.0 v1.5.0 v1.6.0 v1.6.1 v1.7.0 v1.8.0 v1.8.1'],
    ['go', 'github.com/gin-gonic/gin', 'v1.8.0 v1.8.1 v1.8.2 v1.9.0 v1.9.1 v1.10.0'],
    ['crates', 'semver', '1.0.16 1.0.17 1.0.18 1.0.19 1.0.20 1.0.21'],
    ['crates', 'bytes', '1.2.0 1.2.1 1.3.0 1.4.0 1.5.0 1.6.1'],
    ['maven', 'org.apache.commons:commons-csv', '1.8 1.9.0 1.10.0 1.11.0 1.12.0'],
    ['npm', 'pino', '8.14.1 8.14.2 8.15.0 8.15.1 8.15.2 8.15.3 8.15.4 8.15.5 8.15.6 8.15.7 8.16.0 8.16.1'],
    ['npm', 'resolve', '1.22.0 1.22.1 1.22.2 1.22.3 1.22.4 1.22.5 1.22.6 1.22.7 1.22.8'],
    ['npm', 'fast-json-stringify', '5.5.0 5.6.0 5.6.1 5.6.2 5.7.0 5.8.0 5.9.0 5.9.1 5.9.2 5.10.0'],
    ['npm', 'light-my-request', '5.6.0 5.6.1 5.7.0 5.8.0 5.9.1 5.10.0 5.11.0'],
    ['pypi', 'pyflakes', '2.3.0 2.3.1 2.4.0 2.5.0 3.0.0 3.0.1 3.1.0 3.2.0'],
    ['pypi', 'referencing', '0.30.0 0.30.1 0.30.2 0.31.0 0.31.1 0.32.0 0.32.1 0.33.0 0.34.0'],
    ['pypi', 'patsy', '0.5.1 0.5.2 0.5.3 0.5.4 0.5.5 0.5.6'],
    ['pypi', 'beautifulsoup4', '4.11.0 4.11.1 4.11.2 4.12.0 4.12.1 4.12.2 4.12.3'],
    ['go', 'github.com/go-chi/chi/v5', 'v5.0.4 v5.0.5 v5.0.6 v5.0.7 v5.0.8 v5.0.9 v5.0.10 v5.0.11 v5.0.12'],
    ['go', 'github.com/sirupsen/logrus', 'v1.8.0 v1.8.1 v1.8.2 v1.8.3 v1.9.0 v1.9.1 v1.9.2 v1.9.3'],
    ['go', 'github.com/google/uuid', 'v1.1.2 v1.1.3 v1.1.4 v1.1.5 v1.2.0 v1.3.0 v1.3.1 v1.4.0 v1.5.0 v1.6.0'],
    ['crates', 'anyhow', '1.0.70 1.0.71 1.0.72 1.0.73 1.0.74 1.0.75 1.0.76 1.0.77 1.0.78'],
    ['crates', 'indexmap', '2.0.0 2.0.1 2.0.2 2.1.0 2.2.1 2.2.2 2.2.3'],
    ['crates', 'smallvec', '1.9.0 1.10.0 1.11.0 1.11.1 1.11.2 1.12.0 1.13.1'],
    ['maven', 'commons-cli:commons-cli', '1.4 1.5.0 1.6.0 1.7.0 1.8.0 1.9.0'],
    ['maven', 'commons-codec:commons-codec', '1.15 1.16.0 1.16.1 1.17.0 1.17.1'],
  ],
  /** These were first read once the rules were frozen. A rule that is changed for their sake spends them. */
  'held-out': [
    ['npm', 'find-my-way', '7.0.0 7.0.1 7.1.0 7.2.0 7.3.0 7.3.1 7.4.0 7.5.0 7.6.0 7.6.1 7.6.2 7.7.0'],
    ['npm', 'sonic-boom', '3.0.0 3.1.0 3.2.0 3.2.1 3.3.0 3.4.0 3.5.0 3.6.0 3.6.1 3.7.0 3.8.0 3.8.1'],
    ['npm', 'tape', '5.5.0 5.5.1 5.5.2 5.5.3 5.6.0 5.6.1 5.6.2 5.6.3 5.6.4 5.6.5 5.6.6 5.7.0 5.7.1 5.7.2'],
    [
      'pypi',
      'traitlets',
      '5.1.0 5.1.1 5.2.0 5.2.1 5.2.2 5.3.0 5.4.0 5.5.0 5.6.0 5.7.0 5.7.1 5.8.0 5.8.1 5.9.0',
    ],
    ['pypi', 'tornado', '6.2 6.3 6.3.1 6.3.2 6.3.3 6.4 6.4.1 6.4.2'],
    ['pypi', 'simplejson', '3.18.1 3.18.3 3.18.4 3.19.1 3.19.2 3.19.3'],
    [
      'go',
      'github.com/rs/zerolog',
      'v1.26.0 v1.26.1 v1.27.0 v1.28.0 v1.29.0 v1.29.1 v1.30.0 v1.31.0 v1.32.0 v1.33.0',
    ],
    ['go', 'github.com/gorilla/mux', 'v1.6.2 v1.7.0 v1.7.1 v1.7.2 v1.7.3 v1.7.4 v1.8.0 v1.8.1'],
    ['go', 'github.com/spf13/cast', 'v1.3.0 v1.3.1 v1.4.0 v1.4.1 v1.5.0 v1.5.1 v1.6.0 v1.7.0'],
    ['crates', 'thiserror', '1.0.40 1.0.41 1.0.42 1.0.43 1.0.44 1.0.45 1.0.46 1.0.47 1.0.48 1.0.49 1.0.50'],
    ['crates', 'once_cell', '1.13.0 1.13.1 1.14.0 1.15.0 1.16.0 1.17.0 1.17.1 1.17.2 1.18.0 1.19.0'],
    ['maven', 'org.apache.commons:commons-text', '1.7 1.8 1.9 1.10.0 1.11.0 1.12.0'],
  ],
};
