name: lantern
version: '2.10'
