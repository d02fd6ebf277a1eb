const released = {includeCurrentVersion: false};

/** @type {import('@docusaurus/types').Config} */
module.exports = {
  title: 'Lantern',
  url: 'https://docs.example.com',
  baseUrl: '/',
  onBrokenLinks: 'ignore',
  presets: [['classic', {docs: false, blog: {routeBasePath: 'news', feedOptions: {type: null}}}]],
  plugins: [
    ['@docusaurus/plugin-content-docs', {id: 'api', path: 'reference/api', routeBasePath: 'api'}],
    ['content-docs', {id: 'cli', path: 'cli', routeBasePath: 'tools/cli', ...released}],
    [
      require.resolve('@docusaurus/plugin-content-docs'),
      {id: 'sdk', path: 'sdk', routeBasePath: 'sdk', disableVersioning: true, numberPrefixParser: false},
    ],
    ['@docusaurus/plugin-content-docs', {path: 'handbook', lastVersion: 'current'}],
    false,
  ],
};
