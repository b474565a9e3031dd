version: 1
language: en
skip_words: [please]
strictness: 0.5
take_floor: false
intents:
  Order:
    data:
      - sentences:
          - "[<ask>] [a|an] [{size}] {drink} [with {0..3:sugars} sugar[s]]"
        slots: {action: order}
        required: [drink]
      - sentences: "write {note} on the cup"
expansion_rules:
  ask: "(can I (get|have)|I'd like)"
lists:
  size: [small, large]
  drink:
    values:
      - latte
      - {in: "(filter|drip) coffee", out: coffee}
  note: {wildcard: true}
pronunciations:
  latte: L AA T EY
