"""Generated players. The same number always gives the same player."""

import random
import re
from itertools import accumulate
from typing import NamedTuple

_FIRST = (
    "Amber Arctic Astral Atomic Blazing Brave Cobalt Cosmic Crimson Cyber Dizzy Dusk Echo Electric Ember Feral Frost "
    "Fuzzy Ghost Golden Hollow Hyper Iron Jade Jolly Laser Lucky Lunar Mellow Mighty Misty Neon Nimble Nova Onyx Pixel "
    "Polar Prism Quantum Quiet Rapid Retro Rogue Royal Rusty Salty Shadow Silent Sly Solar Sonic Static Storm Swift "
    "Tidal Tiny Turbo Velvet Vivid Wild Zen"
)
_SECOND = (
    "Arrow Badger Bandit Bison Blade Cactus Cobra Comet Coyote Crane Dingo Dragon Drifter Falcon Ferret Finch Fox "
    "Gecko Golem Griffin Heron Hornet Jackal Jaguar Kestrel Knight Koala Kraken Lemur Llama Lotus Lynx Mamba Mango "
    "Mantis Meteor Moth Narwhal Nomad Noodle Orca Otter Owl Panda Phoenix Pilot Puffin Ranger Raven Rocket Sparrow "
    "Sprite Tiger Titan Toucan Viper Waffle Walrus Wizard Wolf Wombat Yeti"
)
_REGIONS = "US BR DE JP KR IN GB FR MX PL CA ES TR ID AU IT SE PH NG ZA NZ"  # the largest first
_WORDS = _FIRST.split(), _SECOND.split()
_CODES = _REGIONS.split()
_SHARES = list(accumulate(1 / (place + 2) for place in range(len(_CODES))))


class DemoPlayer(NamedTuple):
    id: str
    name: str
    region: str
    skill: int


def id_of(number: int) -> str:
    return f"p{number}"


def number_of(player_id: str) -> int | None:
    generated = re.fullmatch("p([1-9][0-9]*)", player_id)
    return int(generated[1]) if generated else None


def numbered(number: int) -> DemoPlayer:
    rng = random.Random(number)
    name = "".join(rng.choice(words) for words in _WORDS)
    suffix = str(rng.randrange(2, 100)) if rng.random() < 0.7 else ""
    (region,) = rng.choices(_CODES, cum_weights=_SHARES)
    return DemoPlayer(id_of(number), name + suffix, region, max(100, round(rng.gauss(1500, 300))))
