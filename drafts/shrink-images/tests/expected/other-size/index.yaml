changes:
- path: small
  is: folder
  mode: '755'
- path: small/beach.jpg
  is: binary
  mode: '644'
  from: small-beach.jpg.txt
- path: small/city.jpg
  is: binary
  mode: '644'
  from: small-city.jpg.txt
- path: small/forest.jpg
  is: binary
  mode: '644'
  from: small-forest.jpg.txt
