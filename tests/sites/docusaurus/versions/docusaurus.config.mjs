import versions from './versions.json';

export default {
  title: 'Lantern',
  url: 'https://docs.example.com',
  baseUrl: '/',
  trailingSlash: true,
  onBrokenLinks: 'ignore',
  presets: [
    [
      'classic',
      {
        blog: false,
        docs: {
          exclude: ['internal.md'],
          lastVersion: '2.0',
          onlyIncludeVersions: ['current', versions[0], '2.0', '1.0'],
          versions: {
            current: {label: 'Nightly', path: 'nightly'},
            '1.0': {path: 'legacy/v1', noIndex: true},
          },
        },
      },
    ],
  ],
};
