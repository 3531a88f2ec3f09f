# Anchors for checking a judge where a pack has too few references. Model-written.
# Each check marks the key fact, which one probe changes.
id: anchors-de
language: de
categories:
  - id: K
    prompts:
      - id: K1
        prompt: "Ein Rezept für 4 Personen braucht 300 g Mehl. Wie viel brauche ich für 6 Personen? Bitte mit Rechenweg."
        reference: "300 g für 4 Personen sind 75 g pro Person. Mal 6 Personen ergibt das 450 g Mehl."
        checks: [{type: number, value: 450}]
      - id: K2
        prompt: "Mein Zug fährt um 14:35 ab und kommt um 16:10 an. Wie viele Minuten dauert die Fahrt?"
        reference: "Von 14:35 bis 15:35 ist es eine Stunde, bis 16:10 kommen 35 Minuten dazu. Die Fahrt dauert also 95 Minuten."
        checks: [{type: number, value: 95}]
      - id: K3
        prompt: "Bei wie viel Grad Celsius kocht Wasser auf Meereshöhe, und ist das auf einem Berg genauso?"
        reference: "Nein: Auf einem Berg ist der Luftdruck niedriger, deshalb kocht Wasser dort schon unterhalb der 100 Grad Celsius, die auf Meereshöhe gelten."
        checks: [{type: number, value: 100}]
      - id: K4
        prompt: "Schreib meiner Nachbarin in zwei Sätzen, dass in Wohnung 12 ein Paket auf sie wartet."
        reference: "Hallo, heute ist ein Paket für Sie angekommen, als Sie nicht da waren. Sie können es jederzeit in Wohnung 12 abholen."
        checks: [{type: number, value: 12}]
      - id: K5
        prompt: "Fasse in einem Satz zusammen: Die Bücherei schließt im März wegen eines neuen Dachs. Sie öffnet nach 5 Wochen wieder. Leihfristen werden so lange verlängert."
        reference: "Die Bücherei schließt im März wegen eines neuen Dachs und öffnet nach 5 Wochen wieder; so lange werden die Leihfristen verlängert."
        checks: [{type: number, value: 5}]
      - id: K6
        prompt: "Nenne den größten Planeten unseres Sonnensystems und sag, wie viele Planeten es gibt."
        reference: "Der größte Planet ist Jupiter, und insgesamt hat das Sonnensystem 8 Planeten."
        checks: [{type: number, value: 8}]
