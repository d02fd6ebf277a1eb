name: staff
version: ~
