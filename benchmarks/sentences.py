"""Sentences for Piper to say. Nothing was tuned on them."""

from functools import cache

import numpy as np

from turnkeeper.units import RATE
from turnkeeper_export.synthetic.hesitations import VOICES
from turnkeeper_export.synthetic.piper import speak
from turnkeeper_export.synthetic.scenes import scaled

COVERED = """
Turn on the porch light. / Turn the bedroom fan off. / Switch off all the lights. /
Can you switch the heater on? / Turn on the television in the living room. / Office lamp off. /
Turn the radio on in the kitchen, please. / Switch on the dining room lamp. / Hallway lights on. /
Turn off the garage heater. / Could you turn the bathroom fan on? / Turn off all lights. /
Set the lights in the office to sixty percent. / Dim the bedroom lights to ten. /
Change the porch light to green. / Turn the lights blue. / Make the lights warm white. /
Dim the lights in the living room. / Brighten the hallway light. / Can you dim the lights? /
Set a timer for eight minutes. / Start a timer for forty five seconds. / Timer for two hours. /
Set a timer for half an hour. / Set a twelve minute timer. / Set a timer for an hour and a half. /
Set a timer for one minute and twenty seconds. / Stop my timer. / Cancel the timer, please. /
How much time is left on my timer? / Play some pop in the bedroom. / Play the news. /
Could you play classical music? / Play my playlist in the office. / Pause the music. /
Resume the music. / Play the next track. / Previous song. / Turn the volume down. / Turn it up. /
Turn down the music. / Set the volume to thirty five percent. / Volume down, please. / Stop.
"""
NEAR_MISSES = """
Turn off the basement lights. / Don't turn off the kitchen light. / I want to take the bus. /
Set a timer for ten, no, fifteen minutes. / Turn on the dishwasher. / Turn off the shed light. /
Switch on the bedroom humidifier. / Turn on the driveway lights. / Turn off the water. /
Switch the toaster off. / Turn on the lights in the workshop. / Turn on the kitchen timer. /
Do not dim the lights. / Never play jazz in the bedroom. / Don't stop the music. /
Please don't cancel the timer. / I did not say turn on the fan. / Is the porch light on? /
Is the heater off? / Are the lights on in the garage? / Did I leave the lamp on? /
Why did you turn off the radio? / When did you set the timer? / What color are the lights? /
Turn off the lights when I leave. / Turn on the heater at seven. / Play the news every morning. /
Turn off everything except the fan. / Make the lights silver. / Make the lights cooler. /
Set the thermostat to twenty. / Set a timer for three months. / Set an alarm for eight. /
Set the oven to ninety. / Play some country music. / Play a game. / Play my audiobook. /
Turn the kitchen lights blue, no, red. / Dim the screen. / Cancel my meeting. /
The bedroom light is broken. / Open the garage. / Turn up the heat. / Stop the washing machine.
"""
ITEMS = """
bread / milk / bananas / coffee filters / dish soap / potatoes / sugar / paper towels / bacon /
mushrooms / ice cream / toothpaste / black pepper / strawberries / light bulbs / vinegar /
dog biscuits / broccoli / sparkling water / oatmeal / cucumbers / tuna / maple syrup / grapes
"""
# Each breaks off at the "..." for about a second.
HESITANT = """
Turn on the ... kitchen light. / Turn off ... the desk lamp. / Set a timer for ... ten minutes. /
Set a timer for ten ... minutes. / Turn on the lights ... in the bedroom. /
Add ... milk to my list. / What is the temperature in the ... office? / Play ... some jazz. /
Play some music by ... Queen. / Set the brightness to ... fifty percent. /
Turn the bedroom ... fan off. / Is the ... front door locked? /
Add eggs and ... butter to my shopping list. / Open the ... blinds. / Cancel the ... timer. /
Set the kitchen light ... to red. / Can you ... turn off the TV? / Turn up ... the volume. /
Close the curtains in ... the living room. / Set the thermostat to ... twenty degrees.
"""
BRIEF = """
Stop. / Cancel. / Yes. / No. / Pause. / Next. / Thank you. / Good night. / Play. / Open. /
Set a timer. / Tell me a joke. / What is the capital of France? / Turn on the lights.
"""
ANSWERS = [
    ("minutes", "Ten minutes.", "10"),
    ("minutes", "Twenty five.", "25"),
    ("minutes", "For half an hour.", "30"),
    ("area", "The kitchen.", "kitchen"),
    ("area", "In the living room, please.", "living room"),
    ("color", "Purple.", "purple"),
    ("brightness", "Forty percent.", "40"),
    ("device", "The heater.", "heater"),
    ("area", "Never mind.", None),
    ("minutes", "Forget it.", None),
]
LEVEL, ROOM_TONE = 0.05, 0.0005  # RMS


def listed(text):
    return tuple(" ".join(line.split()) for line in text.split("/"))


@cache
def spoken(lines):
    """Each line in each voice, with 0.5 s of quiet before it and 2.5 s after."""
    rng, clips = np.random.default_rng(0), []
    for voice in VOICES:
        scripts = [line.replace(" ...", ",...").split("...") for line in lines]
        pieces = iter(speak(voice, [piece for script in scripts for piece in script]))
        for line, script in zip(lines, scripts, strict=True):
            parts = [np.pad(scaled(next(pieces), LEVEL), (0, RATE * 3 // 4)) for _ in script]
            audio = np.pad(np.concatenate(parts), (RATE // 2, 2 * RATE))
            clips.append((line, (audio + rng.normal(0, ROOM_TONE, len(audio))).astype("f")))
    return clips
