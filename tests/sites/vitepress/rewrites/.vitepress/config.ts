import {defineConfig} from 'vitepress';

const packages = {
  'packages/core/src/intro.md': 'first-match.md',
  'packages/:name/src/:rest*': ':name/:rest*',
};

export default defineConfig({
  title: 'Lantern',
  cleanUrls: true,
  srcExclude: ['old/hidden.md', 'new/shown.md'],
  rewrites: {
    ...packages,
    'README.md': 'index.md',
    'old/:page': 'new/:page',
    'new/:page': 'newer/:page',
    'tools/:tool/(.*)': 'cli/:tool/index.md',
    'posts/:year(\\d+)-:title.md': 'blog/:year/:title.md',
    'guide/:folder+/readme.md': 'guide/:folder+/index.md',
  },
});
