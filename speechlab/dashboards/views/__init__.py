"""Thin views, a module for each question that the pages answer."""
