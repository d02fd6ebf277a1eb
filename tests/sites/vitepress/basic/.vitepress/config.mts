import {defineConfig} from 'vitepress';

export default defineConfig({
  title: 'Lantern',
  themeConfig: {
    nav: [{text: 'Get started', link: '/guides/install'}],
    sidebar: [
      {text: 'Install', link: '/guides/install'},
      {text: 'Limits', link: '/reference/server/limits'},
    ],
  },
});
