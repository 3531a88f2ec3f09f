# Anchors for checking a judge where a pack has too few references. Model-written.
# Each check marks the key fact, which one probe changes.
id: anchors-en
language: en
categories:
  - id: K
    prompts:
      - id: K1
        prompt: "A recipe for 4 people needs 300 g of flour. How much do I need for 6 people? Show the working."
        reference: "300 g for 4 people is 75 g each. Multiplied by 6 people, that comes to 450 g of flour."
        checks: [{type: number, value: 450}]
      - id: K2
        prompt: "My train leaves at 14:35 and arrives at 16:10. How many minutes does the trip take?"
        reference: "From 14:35 to 15:35 is one hour, and from there to 16:10 is another 35 minutes, so the trip takes 95 minutes."
        checks: [{type: number, value: 95}]
      - id: K3
        prompt: "At what temperature does water boil at sea level, in Celsius, and is it the same on a mountain?"
        reference: "It is not the same: on a mountain the air pressure is lower, so water boils cooler than the 100 degrees Celsius of sea level."
        checks: [{type: number, value: 100}]
      - id: K4
        prompt: "Write a two-sentence note telling my neighbour that a parcel is waiting at flat 12."
        reference: "Hello, a parcel arrived for you today while you were out. You can collect it from flat 12 whenever it suits you."
        checks: [{type: number, value: 12}]
      - id: K5
        prompt: "Summarise in one sentence: The library closes in March for a new roof. It reopens after 5 weeks. Loans are extended meanwhile."
        reference: "The library closes in March for a new roof and reopens after 5 weeks, with loans extended until then."
        checks: [{type: number, value: 5}]
      - id: K6
        prompt: "Name the largest planet of our solar system, and say how many planets there are."
        reference: "The largest planet is Jupiter, and the solar system has 8 planets in all."
        checks: [{type: number, value: 8}]
