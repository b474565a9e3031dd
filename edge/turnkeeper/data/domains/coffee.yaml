# Drink orders. The slots and their values are those of Picovoice's speech-to-intent benchmark.
language: en
sentences:
  - "[<ask>] [a|an|one] <drink> [with <extras>]"
required: [coffeeDrink]
skip_words: [please, thanks, hi, hello, okay]

expansion_rules:
  ask: "((can|could|may) I (get|have)|I (want|need)|(I'd|I would) like|I'll (have|take)|(get|give|make) me|brew)"
  drink: "([{size}];[{roast}];[{numberOfShots}]) {coffeeDrink}"
  extras: "({milkAmount} [and {sugarAmount}]|{sugarAmount} [and {milkAmount}])"

lists:
  size: [small, medium, large, eight ounce, twelve ounce, sixteen ounce, twenty ounce]
  roast: [light roast, medium roast, dark roast]
  numberOfShots: [single shot, double shot, triple shot]
  coffeeDrink:
    [americano, cappuccino, espresso, latte, mocha, iced mocha,
     coffee, drip coffee, house coffee, iced coffee]
  milkAmount:
    - "[some|a [little] bit of|a lot of|lots of] ([skim|whole|soy|almond] milk|cream)"
  sugarAmount:
    - "[some|a [little] bit of|a lot of|lots of] ([brown] sugar|sweetener)"

# As people say them in a hurry, beside the dictionary's own.
pronunciations:
  triple: [T R IH P AH L, CH R IH P AH L]
  little: [L IH T AH L, L IH D AH L, L IH L]
  almond: [AA M AH N D, AA L M AH N D, AA L M AH N, AA M AH N]
