name: tools
version: v5
