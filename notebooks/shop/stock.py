"""Decides how much to order."""

import math

import pandas as pd

LEAD_DAYS = 3  # from placing an order to its delivery
SAFETY_FACTOR = 1.65  # covers about 95 deliveries in 100
SCOOPS_PER_TUB = 40


def reorder_point(units: pd.Series) -> int:
    """The scoops left at which a stall should order more."""
    expected = units.mean() * LEAD_DAYS
    cushion = SAFETY_FACTOR * units.std() * math.sqrt(LEAD_DAYS)
    return math.ceil(expected + cushion)


def tubs_to_order(units: pd.Series, in_stock: int) -> int:
    """Nothing while the stock is above the reorder point; else enough for a week beyond it."""
    point = reorder_point(units)
    if in_stock > point:
        return 0
    return math.ceil((point + 7 * units.mean() - in_stock) / SCOOPS_PER_TUB)
