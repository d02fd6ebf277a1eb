export default {title: 'Lantern'};
