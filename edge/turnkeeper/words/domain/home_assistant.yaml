# The lists, rules and skip words that Home Assistant gives every custom sentence file, under its
# names and in our own words. A file's own definition goes first.
skip_words: [please, can you, could you, would you, for me, I'd like, I'd like to, I want]

expansion_rules:
  the: "(the|my|our)"
  name: "[<the>] {name}"
  area: "[<the>] {area}"
  floor: "[<the>] {floor} [floor]"
  area_floor: "(<area>|<floor>)"
  in: "(in|at|on|of|throughout|around|across)"
  in_area_floor: "[<in>] <area_floor>"
  here: "([in] (here|(this|<the>) (area|room|space)))"
  home: "(house|home|flat|apartment)"
  everywhere: "(everywhere|all over|[<in>] (<the> [whole|entire] <home>|(every|each) room|all [<the>] rooms))"
  all: "(each [and every]|every [single]|all [of] [<the>])"
  any: "(some|any) [of <the>]"
  is: "(are|is) [<the>|there]"
  are: "<is>"
  are_all: "[<is>] <all>"
  are_any: "[<is>] <any>"
  how_many: "how many [of <the>]"
  which: "(what|which) [of <the>]"
  what_is: "(what is|what's|tell me)"
  how_is: "(how is|how's)"
  where_is: "(where is|where's)"
  turn: "(switch|turn|bring|change)"
  set: "(change|make|set|turn)"
  numeric_value_set: "(<set>|turn up|turn down|decrease|increase)"
  open: "(lift|open|raise) [up]"
  close: "(lower|close|shut) [down|up]"
  clean: "(clean|vacuum)"
  light: "(lamp[s]|light[s]|lighting)"
  lockable: "[<the>] ([garage] door|gate|lock|shutter|window)[s]"
  track: "(item|song|track)"
  media: "(<track>|media [player[s]]|movie|music|[tv] show[s])"
  temp: "(temperature|temp)"
  percent: "[percent]"
  brightness: "{brightness} [percent]"
  position: "{position} [percent]"
  volume: "{volume:volume_level} [percent]"
  temperature: "{temperature} [degree[s]]"
  timer_set: "(create|set|start)"
  timer_cancel: "(stop|cancel)"
  timer_remove: "(take|remove)"
  timer_duration: >-
    ({timer_hours:hours} hour[s] [[and] {timer_minutes:minutes} minute[s]]
    |{timer_minutes:minutes} minute[s] [[and] {timer_seconds:seconds} second[s]]
    |{timer_seconds:seconds} second[s])

lists:
  brightness: &percentage {range: {from: 0, to: 100}}
  fan_speed: *percentage
  position: *percentage
  volume: *percentage
  volume_step_up: *percentage
  volume_step_down: {range: {from: 0, to: 100, multiplier: -1}}
  temperature: {range: {from: 0, to: 100, fractions: halves}}
  color_temperature: {range: {from: 1000, to: 10000, step: 100}}
  timer_hours: &count {range: {from: 1, to: 100}}
  timer_minutes: *count
  timer_seconds: *count
  timer_half: [{in: half, out: 30}]
  message: &anything {wildcard: true}
  search_query: *anything
  shopping_list_item: *anything
  todo_list_item: *anything
  timer_command: *anything
  timer_name: *anything
  zone: *anything
  color: [black, blue, brown, green, orange, pink, purple, red, turquoise, white, yellow]
  color_temperature_names:
    - {in: candle light, out: 1900}
    - {in: warm white, out: 2700}
    - {in: "(cool|cold) white", out: 4000}
    - {in: "(daylight|day light)", out: 6500}
  brightness_level:
    - {in: "(lowest|min[imum])", out: 1}
    - {in: "(highest|max[imum])", out: 100}
  volume_step: [{in: "(increase|up)", out: up}, {in: "(decrease|down)", out: down}]
  fan_mode: [{in: "auto[matic]", out: auto}, high, low, medium, off, on]
  media_class: [album, artist, episode, movie, music, playlist, podcast, {in: "(song|track)", out: track}]
  on_off_states: [on, off]
  on_off_domains:
    - {in: "fan[s]", out: fan}
    - {in: "light[s]", out: light}
    - {in: "switch[es]", out: switch}
  lock_states: [{in: "[securely] locked", out: locked}, unlocked]
  cover_states:
    [open, opening, {in: "(shut|closed)", out: closed}, {in: "(shutting|closing)", out: closing}]
  cover_classes:
    - {in: "awning[s]", out: awning}
    - {in: "blind[s]", out: blind}
    - {in: "curtain[s]", out: curtain}
    - {in: "door[s]", out: door}
    - {in: "garage door[s]", out: garage}
    - {in: "gate[s]", out: gate}
    - {in: "shade[s]", out: shade}
    - {in: "shutter[s]", out: shutter}
    - {in: "window[s]", out: window}
  bs_open_states: [{in: open, out: on}, {in: "(shut|closed)", out: off}]
  bs_occupancy_states:
    - {in: "(detected|occupied|on|triggered)", out: on}
    - {in: "(clear|empty|unoccupied)", out: off}
