changes:
- path: -other $small
  is: folder
  mode: '755'
- path: -other $small/beach.jpg
  is: binary
  mode: '644'
  from: other--small-beach.jpg.txt
- path: -other $small/city.jpg
  is: binary
  mode: '644'
  from: other--small-city.jpg.txt
- path: -other $small/forest.jpg
  is: binary
  mode: '644'
  from: other--small-forest.jpg.txt
