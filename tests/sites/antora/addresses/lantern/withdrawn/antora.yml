name: lantern
version: '0.9'
