import {defineConfig} from 'vitepress';

const project = 'lantern';

export default async () => defineConfig({title: 'Lantern', base: `/${project}/`});
