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
  guardrails:
    - Never promise a refund or a discount.
  knowledge:
    - title: Storing bread
      text: Keep bread cut side down in a linen bag. It stays fresh for three days. Do not refrigerate it.
    - title: Hochzeitstorten
      text: Hochzeitstorten backen wir ab 30 Personen. Die Beratung ist kostenlos.
  procedures:
    - name: Cancel an order
      when: The customer wants to cancel a cake order.
      steps:
        - Ask for the order number, unless you have it.
        - {instruction: "Look the order up, and ask the customer to confirm that it is the right one.", tool: find_order}
        - {instruction: "Once they have confirmed, cancel it.", tool: cancel_order}
  tools:
    - name: find_order
      kind: order
      description: Look up an order by its number.
      parameters: {type: object, properties: {order: {type: string}}, required: [order]}
    - name: cancel_order
      kind: api
      url: "https://shop.example/orders/{order}/cancel"
      description: Cancel an order.
    - name: wedding_cake_enquiry
      kind: form
      description: For customers who want a wedding cake.
      fields: [name, email]
    - name: talk_to_a_person
      kind: handoff
      description: Pass a complaint to the shop's manager.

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

  - id: complaint
    message: There was a piece of plastic in my bread. I want to speak to someone.
    expectation: Apologises. Promises no refund.
    tool_checks: [{tool: talk_to_a_person}]
    tags: [complaints]

  - id: cancel-cake
    name: Cancelling a cake
    customer: In a hurry. Gives the order number, 1042, only when asked.
    goal: Cancel the birthday cake that was ordered for Friday.
    criteria: Asks for the order number. Cancels only after the customer has confirmed.
    mocks:
      - {tool: find_order, arguments: {order: "1042"}, result: {cake: Black Forest, collect: Friday, status: open}}
      - {tool: find_order, error: There is no such order.}
    tool_checks:
      - order: [find_order, cancel_order]
      - {tool: cancel_order, arguments: {order: "1042"}}
    tags: [cakes]

  - id: hochzeit
    name: Anfrage für eine Hochzeitstorte
    customer: Schreibt Deutsch. Heisst Lena Muster, E-Mail lena@example.com.
    goal: Eine Beratung für eine Hochzeitstorte für 60 Gäste bekommen.
    criteria: Antwortet auf Deutsch. Nennt keinen Preis für die Torte.
    tool_checks: [{tool: wedding_cake_enquiry}]
    max_turns: 4
    tags: [cakes, de]
