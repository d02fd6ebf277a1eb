export default {paths: () => [{params: {name: 'core'}}, {params: {name: 'ui'}}]};
