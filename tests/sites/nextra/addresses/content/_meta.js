export default {index: 'Home', 'off-sidebar': {display: 'hidden'}};
