"""The model of each seed."""

import copy
import random
from collections.abc import Sequence

import torch

from case import Case
from random_models import hazards
from random_models.draft import Draft
from random_models.listing import Listing
from random_models.recipes import WEIGHTS, Recipe

SAMPLES = 64
STREAM = 400
"""The calibration samples of a model with slow state. Its test is half as long again."""
LARGEST_VALUE = 5000
TRIES = 20


@torch.no_grad()
def case_of(seed: int) -> Case:
    """Every other seed has hazards. It also seeds PyTorch, for the samples that are drawn next."""
    chance = random.Random(seed)
    torch.manual_seed(seed)
    hazardous = seed % 2 == 0
    while True:
        draft = _random_draft(chance, hazardous)
        if _stays_bounded(copy.deepcopy(draft.listing)):
            break
    if hazardous and chance.random() < 0.5:
        draft = _with_one_of(hazards.LAST, draft)
    listing = _finished(draft)
    return Case(
        str(seed),
        listing,
        listing.draw_calibration,
        STREAM if listing.streams else SAMPLES,
        STREAM * 3 // 2 if listing.streams else SAMPLES,
        decomposed=seed % 7 == 0,
        parts=torch.tensor(draft.parts) if draft.parts else None,
        draw_test=listing.draw,
        arrange=hazards.arrangement(listing, chance) if hazardous else list,
    )


def _random_draft(chance: random.Random, hazardous: bool) -> Draft:
    draft = Draft(chance)
    if hazardous and draft.maybe(0.3):
        draft = _with_one_of(hazards.FIRST, draft)
    else:
        for kind in ["float"] + draft.one([], [], [], [], ["float"], ["int"]):
            shape = draft.shape(draft.one(1, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 5))
            draft.unread.append(draft.new_input(shape, kind))
    length = draft.between(3, 8 if hazardous else 15)
    while len(draft.listing.lines) < length:
        if hazardous and draft.maybe(0.15):
            recipe: Recipe = chance.choice(hazards.BETWEEN)
        else:
            (recipe,) = chance.choices(list(WEIGHTS), list(WEIGHTS.values()))
        draft = draft.extended(recipe) or draft
    return draft


def _with_one_of(recipes: Sequence[Recipe], draft: Draft) -> Draft:
    tries = (draft.extended(draft.one(*recipes)) for _ in range(TRIES))
    return next(filter(None, tries), draft)


def _finished(draft: Draft) -> Listing:
    """The last result comes first, since a case has parts for its first output."""
    *others, last = (x for x in draft.values if x.name not in draft.listing.inputs)
    outputs = [x for x in others if x in draft.unread or draft.maybe(0.06)]
    draft.chance.shuffle(outputs)
    draft.listing.outputs = [x.name for x in (last, *outputs)]
    return draft.listing


def _stays_bounded(listing: Listing) -> bool:
    """No NaN, no blow-up and no error for other values, which a trained model would not have."""
    try:
        return all(
            tensor.float().abs().max() <= LARGEST_VALUE
            for _ in range(16)
            for name, tensor in listing.run(listing.draw()).items()
            if name not in listing.inputs
        )
    except (RuntimeError, IndexError):
        return False
