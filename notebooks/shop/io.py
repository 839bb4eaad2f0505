"""Reads the till's export."""

import pandas as pd


def load_sales(path: str) -> pd.DataFrame:
    """One row for each stall and day."""
    sales = pd.read_csv(path, parse_dates=["Date"])
    sales.columns = sales.columns.str.lower()
    return sales
