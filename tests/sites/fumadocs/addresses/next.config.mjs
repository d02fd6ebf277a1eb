import {createMDX} from 'fumadocs-mdx/next';

const config = {output: 'export', trailingSlash: true, typescript: {ignoreBuildErrors: true}};

export default createMDX()(config);
