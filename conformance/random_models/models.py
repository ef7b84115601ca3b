"""The model of each seed."""

import copy
import random

import torch

from case import Case
from random_models.draft import Draft
from random_models.listing import Listing
from random_models.recipes import WEIGHTS

CALIBRATION_SAMPLES = 64
TEST_SAMPLES = 16
LARGEST_VALUE = 5000


@torch.no_grad()
def listing_of(seed: int) -> Listing:
    """It also seeds PyTorch, so the samples that are drawn next depend on the seed alone."""
    chance = random.Random(seed)
    torch.manual_seed(seed)
    while True:
        listing = _random_listing(chance)
        if _stays_bounded(copy.deepcopy(listing)):
            return listing


def case_of(seed: int) -> Case:
    listing = listing_of(seed)
    return Case(
        str(seed),
        listing,
        listing.draw,
        CALIBRATION_SAMPLES,
        TEST_SAMPLES,
        decomposed=seed % 7 == 0,
    )


def _random_listing(chance: random.Random) -> Listing:
    draft = Draft(chance)
    for kind in ["float"] + draft.one([], [], [], [], ["float"], ["int"]):
        shape = draft.shape(draft.one(1, 2, 2, 3, 3, 3, 4, 4, 4, 4, 4, 5))
        draft.unread.append(draft.new_input(shape, kind))
    length = draft.between(3, 15)
    while len(draft.listing.lines) < length:
        draft = draft.extended(*chance.choices(list(WEIGHTS), list(WEIGHTS.values()))) or draft
    results = [x for x in draft.values if x.name not in draft.listing.inputs]
    outputs = [x for x in results if x in draft.unread or draft.maybe(0.06)]
    chance.shuffle(outputs)
    draft.listing.outputs = [x.name for x in outputs]
    return draft.listing


def _stays_bounded(listing: Listing) -> bool:
    """No NaN and no blow-up, which a trained model would not have."""
    return all(
        tensor.float().abs().max() <= LARGEST_VALUE
        for _ in range(TEST_SAMPLES)
        for tensor in listing.run(listing.draw()).values()
    )
