"""Parsers that identify the row, column and quantity of a selection in a cell output.

A parser returns nothing for a format that it does not recognize.
"""
