import type {Config} from '@docusaurus/types';

const defaultLocale = 'en';

export default async function createConfig(): Promise<Config> {
  return {
    title: 'Lantern',
    url: 'https://docs.example.com',
    baseUrl: '/',
    onBrokenLinks: 'ignore',
    markdown: {anchors: {maintainCase: true}},
    i18n: {
      defaultLocale,
      path: 'translations',
      locales: [defaultLocale, 'ar'],
      localeConfigs: {ar: {path: 'arabic', direction: 'rtl'}},
    },
    presets: [['classic', {blog: false}]],
    plugins: [['@docusaurus/plugin-content-docs', {id: 'api', path: 'api', routeBasePath: 'api'}]],
  };
}
