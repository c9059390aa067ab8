# The words of the demo's grammar, in English and German.
actors:
  dog: der Hund
  cat: die Katze
  horse: das Pferd
  teacher: der Lehrer
  doctor: die Ärztin
  child: das Kind
  baker: der Bäcker
  queen: die Königin
  girl: das Mädchen
  fox: der Fuchs
  goat: die Ziege
  sheep: das Schaf
things:
  ball: der Ball
  lamp: die Lampe
  book: das Buch
  key: der Schlüssel
  cup: die Tasse
  boat: das Boot
  hat: der Hut
  bag: die Tasche
  bicycle: das Fahrrad
  chair: der Stuhl
  flower: die Blume
  picture: das Bild
qualities: {old: alt, young: jung, small: klein, big: groß, clever: klug, hungry: hungrig, happy: glücklich}
colours: {red: rot, green: grün, blue: blau, yellow: gelb, black: schwarz, white: weiß}
verbs: {sees: sieht, finds: findet, carries: trägt, buys: kauft, paints: malt, hides: versteckt, loses: verliert}
places:
  in the garden: im Garten
  in the kitchen: in der Küche
  by the river: am Fluss
  on the bridge: auf der Brücke
  at the market: auf dem Markt
  under the tree: unter dem Baum
times: {today: heute, now: jetzt, sometimes: manchmal}

digits: [zero, one, two, three, four, five, six, seven, eight, nine]
# espeak-ng's variants.
voices:
  train: [m1, m2, m3, m4, m5, f1, f2, f3, Andy, Annie]
  dev: [m6, f4]
  test: [m7, f5]
