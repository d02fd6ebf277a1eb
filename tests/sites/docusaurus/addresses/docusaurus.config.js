const project = 'lantern';

module.exports = async function createConfig() {
  const docs = {routeBasePath: '/learn/', sidebarPath: false};
  return {
    title: 'Lantern',
    url: 'https://example.com',
    baseUrl: `/${project}/`,
    trailingSlash: false,
    onBrokenLinks: 'ignore',
    presets: [['@docusaurus/preset-classic', {docs, blog: false}]],
  };
};
