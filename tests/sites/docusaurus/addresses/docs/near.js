console.log('MARKNEAR');
