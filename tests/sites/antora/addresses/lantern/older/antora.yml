name: lantern
version: '2.9'
