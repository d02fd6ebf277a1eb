name: lantern
version: '3.0'
prerelease: -beta
