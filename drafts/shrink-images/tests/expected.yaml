# What each case of cases.yaml must give. `skillrec verify --update` rewrites this file.
another-quality:
  changes:
  - path: small
    is: folder
    mode: '755'
  - path: small/beach.jpg
    is: binary
    mode: '644'
    text: |
      301 bytes, blake3 2f779edf1ac16280c45722d72f84c5da420db8ff6b4a7e9bdee94ab396bac98c
  - path: small/city.jpg
    is: binary
    mode: '644'
    text: |
      301 bytes, blake3 2f779edf1ac16280c45722d72f84c5da420db8ff6b4a7e9bdee94ab396bac98c
  - path: small/forest.jpg
    is: binary
    mode: '644'
    text: |
      301 bytes, blake3 2f779edf1ac16280c45722d72f84c5da420db8ff6b4a7e9bdee94ab396bac98c
another-size:
  changes:
  - path: small
    is: folder
    mode: '755'
  - path: small/beach.jpg
    is: binary
    mode: '644'
    text: |
      303 bytes, blake3 b8754106205076f7f5b471cb556025d9cd64c8b5ffe05bbf5defaf056aec6a01
  - path: small/city.jpg
    is: binary
    mode: '644'
    text: |
      303 bytes, blake3 b8754106205076f7f5b471cb556025d9cd64c8b5ffe05bbf5defaf056aec6a01
  - path: small/forest.jpg
    is: binary
    mode: '644'
    text: |
      303 bytes, blake3 b8754106205076f7f5b471cb556025d9cd64c8b5ffe05bbf5defaf056aec6a01
normal:
  changes:
  - path: small
    is: folder
    mode: '755'
  - path: small/beach.jpg
    is: binary
    mode: '644'
    text: |
      307 bytes, blake3 b8d4efffca9f12c3a6a01015c9a110dc41562c12b088456017ce152d8b227661
  - path: small/city.jpg
    is: binary
    mode: '644'
    text: |
      307 bytes, blake3 b8d4efffca9f12c3a6a01015c9a110dc41562c12b088456017ce152d8b227661
  - path: small/forest.jpg
    is: binary
    mode: '644'
    text: |
      307 bytes, blake3 b8d4efffca9f12c3a6a01015c9a110dc41562c12b088456017ce152d8b227661
other-values:
  changes:
  - path: surug
    is: folder
    mode: '755'
  - path: surug/beach.jpg
    is: binary
    mode: '644'
    text: |
      {{@number}} bytes, blake3 {{@hex 64}}
  - path: surug/city.jpg
    is: binary
    mode: '644'
    text: |
      {{@number}} bytes, blake3 {{@hex 64}}
  - path: surug/forest.jpg
    is: binary
    mode: '644'
    text: |
      {{@number}} bytes, blake3 {{@hex 64}}
