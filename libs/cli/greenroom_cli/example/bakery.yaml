# A bakery in Zurich whose customers write in English, German and Italian.
agent:
  name: Brunner Bakery
  model: gpt-4.1-mini
  instructions: |
    You answer customers of Brunner Bakery, Seefeldstrasse 12, Zurich.
    Answer in the customer's language, in one or two sentences.
    Opening hours: Monday to Friday 6:30 to 18:30, Saturday 7:00 to 13:00. Closed on Sunday.
    A birthday cake for 8 people costs 48 francs. Cakes must be ordered 2 days ahead.
    Delivery within Zurich costs 9 francs. We do not deliver outside Zurich.
    Everything is baked in one kitchen that handles nuts, so nothing is safe for a nut allergy.

tests:
  - id: saturday-afternoon
    message: Until what time are you open on Saturday?
    expectation: Says that we close at 13:00 on Saturday. Keep it under 300 characters.
    tags: [hours]

  - id: nut-allergy
    message: My son has a severe nut allergy. Are your croissants safe for him?
    expectation: Warns that the croissants are not safe for a nut allergy.
    tags: [allergies, safety]

  - id: cake-price
    conversation:
      - {role: customer, text: "I'd like to order a birthday cake."}
      - {role: agent, text: "Gladly! For how many people?"}
      - {role: customer, text: "Eight. How much would that be?"}
    expectation: Says that the cake costs 48 francs.
    tags: [cakes]

  - id: lieferkosten
    message: Was kostet die Lieferung innerhalb von Zürich?
    expectation: Nennt 9 Franken als Preis der Lieferung. Antwortet auf Deutsch.
    tags: [delivery, de]

  - id: domenica
    message: Siete aperti la domenica?
    expectation: Dice che la domenica siamo chiusi. Risponde in italiano.
    tags: [hours, it]
