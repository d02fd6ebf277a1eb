// @ts-check

/** @type {import('@docusaurus/types').Config} */
const config = {
  title: 'Lantern',
  url: 'https://docs.example.com',
  baseUrl: '/',
  presets: [['classic', {docs: {routeBasePath: '/'}, blog: false}]],
  themeConfig: {
    navbar: {title: 'Lantern', items: [{type: 'doc', docId: 'guides/install', label: 'Get started'}]},
    footer: {copyright: 'Footer of the Lantern site'},
  },
};

export default config;
