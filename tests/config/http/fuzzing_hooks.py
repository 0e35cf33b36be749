"""Loaded by schemathesis. Gives most requests ids that exist, and notes each reply's status."""

import json
import os
import random
import re

import schemathesis

KNOWN = json.loads(os.environ["KNOWN_IDS"])


@schemathesis.hook
def before_call(context, case, kwargs):
    dice = random.Random(ascii((case.operation.label, case.path_parameters, case.query, case.body)))
    known = {**KNOWN["any"], **KNOWN.get(case.operation.definition.raw["operationId"], {})}
    for name in case.path_parameters or {}:
        if dice.random() < 0.9:
            case.path_parameters[name] = dice.choice(known[name])
    # A made-up cursor or version is refused before anything else is looked at.
    for name in ("cursor", "version", "from_revision"):
        if case.query and dice.random() < 0.7:
            case.query.pop(name, None)
    if isinstance(case.body, dict) and dice.random() < 0.6:
        case.body = mostly_valid(case, dice)
        if "seasons" in known:
            case.body["seasons"] = known["seasons"]


def mostly_valid(case, dice):
    """The schema's example with new ids and a generated field or two, as one bad field hides the rest."""
    media = case.operation.definition.raw["requestBody"]["content"]["application/json"]
    example = json.dumps(media["examples"]["Request"]["value"])
    example = re.sub(r'("(?:season|series|event|correction)_id": ")', rf"\1n{dice.getrandbits(40)}", example)
    body = target = json.loads(example)
    generated = case.body
    for name in ("results", "corrections", "players"):
        if isinstance(items := generated.get(name), list) and items and isinstance(items[0], dict) and name in body:
            target, generated = body[name][0], items[0]
    target.update(dice.sample(list(generated.items()), min(len(generated), dice.randint(1, 2))))
    return body


@schemathesis.hook
def after_call(context, case, response):
    if case.method.lower() == case.operation.method.lower():
        with open("statuses", "a") as file:
            print(case.operation.definition.raw["operationId"], response.status_code, file=file)
