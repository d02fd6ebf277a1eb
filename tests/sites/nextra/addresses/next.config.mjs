import nextra from 'nextra';

const project = 'lantern';
const withNextra = nextra({contentDirBasePath: '/docs', search: false, codeHighlight: false});

export default withNextra({
  output: 'export',
  basePath: `/${project}`,
  trailingSlash: true,
  images: {unoptimized: true},
});
