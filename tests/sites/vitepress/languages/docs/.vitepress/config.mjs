import {defineConfig} from 'vitepress';
import {ar} from './ar.mjs';

export default defineConfig({
  title: 'Lantern',
  cleanUrls: true,
  rewrites: {'en/:rest*': ':rest*'},
  locales: {
    root: {label: 'English', lang: 'en'},
    ar: {label: 'العربية', ...ar},
    de: {label: 'Deutsch', lang: 'de', head: [['meta', {name: 'robots', content: 'noindex'}]]},
  },
});
